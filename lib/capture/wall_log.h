// Writes where each thread's time went, as the metrics `wall` and `off-cpu`. It needs no perf
// event: a source tells it how long a thread spent in which state, and where.
//
// A source that polls /proc does this for each thread, so that the parts add up to the time since
// its last round:
//
//   wall_log_add(log, task, WALL_RUNNING, ns, 0);  before its sink_sample, which draws on that
//   wall_log_add(log, task, WALL_RUNNABLE, ns, 0);
//   wall_log_add(log, task, WALL_BLOCKED, ns, stack);
//
// The stack is from blocked_stack_read, and holds for as long as the thread has not run; 0 is
// "[stack not seen]". The source calls wall_log_end_thread before space_exit or space_exec. The
// recorder starts, flushes and finishes the log, which is sink->wall, or NULL without --wall.
#pragma once

#include "capture/lasting_stacks.h"

typedef enum { WALL_RUNNING, WALL_RUNNABLE, WALL_BLOCKED, WALL_LOST, WALL_STATE_COUNT } WallState;

typedef struct {
    uint32_t tid, pid;
    uint64_t time;                             // up to which it is accounted for
    uint64_t gathered_since;                   // of the sums
    uint64_t sums[WALL_STATE_COUNT];           // time without a stack that is not written yet
    uint32_t stack, written_stack, written_in; // the last that it waited at
} WallAccount;

typedef struct WallLog {
    Sink *sink;
    uint32_t wall_metric, off_cpu_metric;
    LastingStacks stacks;
    TABLE(WallAccount) accounts;
} WallLog;

// Before sink_start, and after the metric of CPU time has been added. It sets sink->wall.
MUST_CHECK Error *wall_log_start(WallLog *log, Sink *sink);
void wall_log_free(WallLog *log);

// The thread spent `duration` in that state, up to task.time. `stack` is in log->stacks, and ends
// in the marker of its state. Nothing counts while the sink is paused.
MUST_CHECK Error *wall_log_add(WallLog *log, TaskMoment task, WallState state, uint64_t duration,
                               uint32_t stack);

// For the sink: a CPU sample takes up to its own weight of the thread's running time.
MUST_CHECK Error *wall_log_see_sample(WallLog *log, uint32_t tid, TraceSample sample);

// Writes all that the thread has gathered. Call it before the thread ends, or takes a new name.
MUST_CHECK Error *wall_log_end_thread(WallLog *log, uint32_t tid);

// The same for all threads. Unless it `is_last`, each keeps enough running time for its next
// sample.
MUST_CHECK Error *wall_log_flush(WallLog *log, bool is_last);
