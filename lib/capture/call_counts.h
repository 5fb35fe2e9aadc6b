// Calls that are only counted: one ring's counters, and the edges that they stand for.
#pragma once

#include "capture/call_thread.h"
#include "capture/lasting_stacks.h"

typedef struct {
    uint64_t return_address;
    uint32_t function, counter;
} EdgeKey;

typedef struct {
    EdgeKey key;
    uint32_t caller;  // a lasting stack
    uint64_t counted; // here, for an edge without a counter
    uint64_t written;
} Edge;

typedef TABLE(Edge) Edges;

MUST_CHECK Error *call_counts_add(Edges *edges, CallLog *log, LastingStacks *stacks,
                                  TaskMoment task, const EdgeEvent *event);

// Writes what was counted since the last time; in a pause, that is dropped.
MUST_CHECK Error *call_counts_flush(Edges *edges, CallLog *log, const LastingStacks *stacks,
                                    TaskMoment task, const RingHead *ring);
