// What recorder_setup.c builds, and recorder.c runs.
#pragma once

#include <poll.h>
#include <sys/utsname.h>

#include "capture/attachment.h"
#include "capture/destination.h"
#include "capture/excerpts.h"
#include "capture/flight.h"
#include "capture/pausing.h"
#include "capture/perf_drain.h"
#include "capture/ptrace_sampler.h"
#include "capture/reception.h"
#include "capture/recorder.h"
#include "capture/sweep.h"
#include "capture/syscall_events.h"
#include "capture/tracer.h"

static const uint64_t TICK = 250 * NS_PER_MS; // progress, and the longest wait
static const uint64_t FLUSH_INTERVAL = 1000 * NS_PER_MS;

enum {
    WATCH_SIGNALS,
    WATCH_TARGET,
    WATCH_DOORBELL,
    WATCH_VISITORS,
    WATCH_CALLER,
    WATCH_FIRST_RING
};

struct Recorder {
    const RecordOptions *options;
    Destination destination;
    Target target;
    PerfSession session;
    SyscallEvents syscalls;
    Sink sink;
    Guests guests;
    WallLog wall;
    Reception reception;
    PerfDrain drain;
    Attachment attachment;
    Pausing pausing;
    Flight flight;
    Excerpts excerpts;
    Sweeper sweeper;
    uint64_t saved_snapshots;
    Tracer tracer;
    PtraceSampler sampler;
    Buffer command;
    struct utsname system;
    VECTOR(struct pollfd) watched; // the rings of samples come before those of changes
    size_t urgent_count;           // all but those of changes
    uint64_t now, deadline, next_tick, next_flush;
    bool had_changes;
    TraceEnd end;
    bool has_survivors, has_finished;
};

MUST_CHECK Error *recorder_save_snapshot(void *context);
