// System calls from the kernel's tracepoints, which stop nothing and need privilege.
//
// They have a session of their own. Entries carry a stack, and take the rings of samples; exits are
// small, and take those of changes. So a call whose entry found no room is still counted.
#pragma once

#include "capture/guests.h"
#include "capture/perf_open.h"

// Zeroed is unused.
typedef struct {
    PerfSession session;
    PerfTracepoints tracepoints;
    Buffer filter;
} SyscallEvents;

// `request` says whom to record, as for the samples. Unless the options insist on tracepoints, a
// refusal only leaves them unused.
MUST_CHECK Error *syscall_events_open(SyscallEvents *events, const SyscallOptions *options,
                                      PerfRequest request);
void syscall_events_close(SyscallEvents *events);

// Whether the calls must come from ptrace instead.
static inline bool syscall_events_are_missing(const SyscallEvents *events,
                                              const SyscallOptions *options)
{
    return options->is_on && !events->session.streams.count;
}

// Whichever way the calls come. The sink must have started.
MUST_CHECK Error *syscall_events_start_log(const SyscallEvents *events,
                                           const SyscallOptions *options, bool is_launched,
                                           Guests *guests);

// `record` is what follows a sample's time.
MUST_CHECK Error *syscall_events_read(SyscallLog *log, bool is_entry, TaskMoment task,
                                      Cursor *record);
