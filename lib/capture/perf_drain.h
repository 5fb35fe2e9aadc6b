// Empties the rings in time order, into the address spaces and the trace.
#pragma once

#include "capture/perf_open.h"
#include "capture/sink.h"

// Starts zeroed but for the first three.
typedef struct {
    PerfSession *session;
    Sink *sink;
    uint32_t only_pid; // if set, other processes are left out
    uint64_t lost_samples, lost_changes;
    uint64_t started; // the drain in hand
    IdVector heap;    // of streams, the one with the earliest record first
    uint8_t spare[RING_LARGEST_RECORD];
} PerfDrain;

void perf_drain_free(PerfDrain *drain);

// Handles every record from before now.
MUST_CHECK Error *perf_drain(PerfDrain *drain);

// After the session has stopped: the last records, and losses that no record told of.
MUST_CHECK Error *perf_drain_finish(PerfDrain *drain);
