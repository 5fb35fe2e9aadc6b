// Holds the target's threads with ptrace, for the sources that need to stop them.
//
// It passes on every signal, keeps job control working, and restarts the calls that a stop would
// have failed. It leaves nothing in a thread that needs undoing, so the recorder may die at any
// moment. Without perf events it also tells the space and the guests of forks, execs and exits.
#pragma once

#include <linux/types.h>
#include <sys/ptrace.h>

#include "capture/perf_drain.h"
#include "capture/target.h"
#include "capture/tracer_restart.h"

typedef struct __ptrace_syscall_info SyscallInfo;

typedef struct {
    uint32_t tid, pid;
    bool is_left_out;    // a child under --no-inherit
    bool is_asked;       // to stop, by tracer_interrupt
    bool is_listening;   // stopped by job control
    bool is_in_call;     // between the stops at a call's entry and its exit
    bool is_spared;      // at the attaching, since a stop would have cut its transfer short
    bool is_ending;      // it will not stop again
    bool wants_syscalls; // a client may set it, to have this one thread stop at every call
    uint64_t born_at;    // 0 if it was there before the tracer
    Restart restart;
} Tracee;

typedef struct Tracer Tracer;

// A thread that is stopped, for the length of one callback.
typedef struct {
    Tracer *tracer;
    Tracee *tracee;
    TaskMoment task;
    SyscallInfo call; // `op` is PTRACE_SYSCALL_INFO_NONE unless it stopped for a call
    bool wants_exit;  // set it at a seccomp stop, to see that call's exit too
} TracerStop;

typedef Error *StopHandler(void *context, TracerStop *stop);

// Any callback may be NULL. None is called for a launched command before its exec, so the first
// exit from a call has no entry; nor has that of a call which was in progress at the attaching.
typedef struct {
    void *context;
    bool wants_syscalls; // every thread stops at the entry and the exit of every call
    // A filter returns SECCOMP_RET_TRACE. Without a tracer those calls would fail, so all
    // descendants are then held until they end, even after the recording has.
    bool wants_seccomp;
    StopHandler *on_syscall;   // entries, exits and seccomp stops
    StopHandler *on_interrupt; // the first stop of any kind after tracer_interrupt
    StopHandler *on_exec;   // the thread now has its process's id, and had stop->tracer->former_tid
    StopHandler *on_ending; // the last stop of a thread; only without perf events
    Error *(*on_exit)(void *context, TaskMoment task);
} TracerClient;

typedef struct {
    uint32_t tid;
    int status; // the signal, and above it the event
    uint64_t time;
} TracerReport;

// Zeroed is unused.
struct Tracer {
    VECTOR(TracerClient) clients;
    Target *target;
    PerfDrain *drain; // its session has no streams if there are no perf events
    bool follows_children, wants_syscalls, must_stay;
    bool awaits_exec, is_leaving;
    bool has_more; // stops may be waiting, though no signal tells of them
    TABLE(Tracee) tracees;
    VECTOR(TracerReport) reports; // taken from the kernel, and not yet answered
    uint32_t former_tid;
    uint64_t next_roll_call, next_alarm, suspend_asked_at, suspend_at;
    Error *failure; // met while the target was being waited for
};

// Clients come first.
MUST_CHECK Error *tracer_add_client(Tracer *tracer, TracerClient client);

// Seizes a launched command, which must still be held, or every thread of the processes that the
// drain's scope names. It does nothing without clients. A refusal names the cause and the remedy.
MUST_CHECK Error *tracer_start(Tracer *tracer, Target *target, PerfDrain *drain,
                               bool follows_children);

static inline bool tracer_is_on(const Tracer *tracer)
{
    return tracer->target;
}

// Whether it stands in for perf events.
static inline bool tracer_feeds_space(const Tracer *tracer)
{
    return tracer->target && !tracer->drain->session->streams.count;
}

// How long the caller may wait for target->signals before it calls tracer_serve.
uint64_t tracer_patience(const Tracer *tracer, uint64_t now);

// Answers stops for as long as they keep coming, up to a few milliseconds.
MUST_CHECK Error *tracer_serve(Tracer *tracer);

void tracer_interrupt(Tracee *tracee);

// Unwinds the thread from its live memory into the sink's unwinder, to any depth, after bringing
// the space up to date. `sample` is then ready for sink_sample, but for its metric and weight.
MUST_CHECK Error *tracer_unwind(TracerStop *stop, RawSample *sample);

// Calls no client again, and lets go of the threads. One that a stop would disturb is let go
// later: during target_wait, or by this process's end.
void tracer_leave(Tracer *tracer);

void tracer_free(Tracer *tracer);
