// Reads the stack of a blocked thread, without stopping it and without perf events.
#pragma once

#include "capture/wall_log.h"

typedef enum {
    BLOCKED_READ,
    BLOCKED_IS_RUNNING, // or is waiting for a CPU
    BLOCKED_IS_GONE,
    BLOCKED_IS_HIDDEN, // this user may not look; the sink has been warned
} BlockedResult;

// Zeroed is ready.
typedef struct {
    VECTOR(uint8_t) memory;
    bool has_warned;
} BlockedReader;

void blocked_reader_free(BlockedReader *reader);

// *stack is in log->stacks, with the kind of wait as its leaf; or 0. The thread may wake at any
// moment, so the caller must throw the stack away unless it can show that the thread did not run
// until this returned: by its switches, or by an unchanged /proc/PID/task/TID/schedstat.
MUST_CHECK Error *blocked_stack_read(BlockedReader *reader, WallLog *log, TaskMoment task,
                                     BlockedResult *result, uint32_t *stack);

// Adds the frames of the unwinder's last walk to log->stacks, under `cut` unless that is 0.
MUST_CHECK Error *blocked_stack_keep(WallLog *log, const SpaceProcess *process, uint64_t time,
                                     TraceMarker cut, uint32_t *stack);

// The same stack with a marker as its leaf.
MUST_CHECK Error *blocked_stack_add_leaf(WallLog *log, TraceMarker leaf, uint32_t *stack);
