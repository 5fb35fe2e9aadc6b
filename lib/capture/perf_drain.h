// Empties the rings in time order, into the address spaces and the trace.
#pragma once

#include "capture/guests.h"
#include "capture/perf_open.h"

// Starts zeroed but for the first seven.
typedef struct {
    PerfSession *session;
    Sink *sink;
    Guests *guests;    // their events are merged in
    uint32_t only_pid; // if set, other processes are left out, but for those of the scope
    const Scope *scope;
    bool ends_at_exec;
    PerfSession *syscalls; // if set, those tracepoints are merged in too
    uint32_t own_pid;
    uint64_t lost_samples, lost_changes, lost_switches;
    bool has_ended;             // at an exec
    uint64_t started;           // the drain in hand
    VECTOR(TaskMoment) leaving; // threads that have reported their end, and may still run
    Merge merge;
    uint8_t spare[RING_LARGEST_RECORD];
} PerfDrain;

void perf_drain_free(PerfDrain *drain);

// Handles every record from before now.
MUST_CHECK Error *perf_drain(PerfDrain *drain);

// After the session has stopped: the last records, and losses that no record told of.
MUST_CHECK Error *perf_drain_finish(PerfDrain *drain);
