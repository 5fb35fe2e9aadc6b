// Calls and regions, from the runtime's events to the trace; and the plans that it asks for.
#pragma once

#include "capture/call_counts.h"
#include "capture/call_plan.h"
#include "capture/tick_clock.h"

typedef struct {
    uint32_t tid;
    CallThread *thread;
} CallThreadEntry;

typedef struct {
    uint32_t pid;
    ParkedCalls *calls;
} ParkedEntry;

// What is kept for each ring. Zeroed is new.
typedef struct {
    CallThread *thread;
    Edges edges;
} CallGuest;

// Zeroed but for `log.sink`, `stacks` and `session`. Regions need no more.
typedef struct {
    CallLog log;
    LastingStacks *stacks;
    Session *session;
    CallOptions options; // its choices are the caller's
    bool wants_allocator;
    TABLE(CallThreadEntry) threads;
    TABLE(ParkedEntry) parked;
    TABLE(CallPlan) plans;
    TABLE(uint32_t) programs_judged;
    size_t note_count;
    uint64_t cost;
    uint32_t segment; // the last in which open calls were stated
} CallSource;

// Comes before the command runs.
MUST_CHECK Error *call_source_start(CallSource *source, const CallOptions *options,
                                    bool wants_allocator);
void call_source_free(CallSource *source);
void call_guest_free(CallGuest *guest);

MUST_CHECK Error *call_source_find_thread(CallSource *source, TaskMoment task, CallThread **thread);

// Any event about calls that has a header. Sets *sees_allocator once a built-in one is patched.
MUST_CHECK Error *call_source_event(CallSource *source, CallGuest *guest, TaskMoment task,
                                    RingHead *ring, Bytes record, const TickClock *clock,
                                    bool *sees_allocator);

// The kernel's news. The ends come before the space forgets the thread or process.
MUST_CHECK Error *call_source_see_fork(CallSource *source, TaskMoment child, uint32_t parent_tid);
MUST_CHECK Error *call_source_see_switch(CallSource *source, TaskMoment task, bool is_out);
MUST_CHECK Error *call_source_thread_ends(CallSource *source, TaskMoment task);
MUST_CHECK Error *call_source_process_ends(CallSource *source, const SpaceProcess *process,
                                           uint64_t time);

// Before a pause, and at the end of the recording.
MUST_CHECK Error *call_source_interrupt(CallSource *source, uint64_t time);
MUST_CHECK Error *call_source_finish(CallSource *source, uint64_t time);

// Around sink_flush, which may start a segment.
MUST_CHECK Error *call_source_flush(CallSource *source, uint64_t now);
MUST_CHECK Error *call_source_resume(CallSource *source);
