// Wall time without the kernel's records of switches. The scheduler's totals tell how long a thread
// ran and waited for a CPU; the rest of its time it was blocked, and that is sampled: it goes to
// the stacks where it was found asleep. Each function does nothing unless wall time is recorded.
#pragma once

#include "capture/blocked_stack.h"
#include "capture/cpu_turns.h"

typedef struct {
    uint64_t time;    // up to which it is in the log
    TaskTimes times;  // likewise
    uint64_t seen_at; // the last time that it was known to be at `stack`
    uint32_t stack;   // 0 unless it was last seen asleep
} PolledThread;

// Zeroed but for the sink.
typedef struct {
    Sink *sink;
    BlockedReader reader;
} PolledWall;

void polled_wall_free(PolledWall *wall);

// As blocked_stack_read.
MUST_CHECK Error *polled_wall_read_stack(PolledWall *wall, TaskMoment task, uint32_t *stack);

// The thread has run since it was last seen, and is now asleep at `stack`, or else that is 0.
MUST_CHECK Error *polled_wall_see(PolledWall *wall, PolledThread *thread, TaskMoment task,
                                  TaskTimes times, uint32_t stack);

// It has not run.
MUST_CHECK Error *polled_wall_see_still(PolledWall *wall, PolledThread *thread, TaskMoment task);

// Either may be so.
MUST_CHECK Error *polled_wall_settle(PolledWall *wall, PolledThread *thread, TaskMoment task,
                                     TaskTimes times);
