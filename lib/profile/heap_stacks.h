// The blocks of a heap metric, by the call stack that allocated them.
#pragma once

#include "profile/slice.h"

typedef struct {
    uint32_t node; // in the slice; stacks with the same functions and lines count as one
    int64_t values[HEAP_METRIC_END];
    int64_t before; // the slice's metric in the base
} HeapStack;

typedef struct {
    const Slice *slice;
    VECTOR(HeapStack) stacks; // the costliest first
    int64_t totals[HEAP_METRIC_END];
} HeapStacks;

// Keeps those that have bytes or blocks of the slice's metric. With a base, which is an earlier
// moment, the values are changes, and only the stacks that grew are kept and summed.
MUST_CHECK Error *heap_stacks_compute(HeapStacks *stacks, const Slice *slice);
void heap_stacks_free(HeapStacks *stacks);
