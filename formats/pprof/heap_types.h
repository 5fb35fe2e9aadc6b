// pprof's names for the heap's metrics.
#pragma once

#include "profile/heap.h"

// pprof merges only types in the same order, so these are in Go's, whose own four come first.
static const struct {
    HeapMetric metric;
    const char *name;
} PPROF_HEAP_TYPES[] = {
    {HEAP_ALLOC_COUNT, "alloc_objects"},
    {HEAP_ALLOC_BYTES, "alloc_space"},
    {HEAP_LIVE_COUNT, "inuse_objects"},
    {HEAP_LIVE_BYTES, "inuse_space"},
    {HEAP_PEAK_BYTES, "peak_space"},
    {HEAP_SHORT_LIVED_COUNT, "short_lived_objects"},
    {HEAP_SHORT_LIVED_BYTES, "short_lived_space"},
};
enum { GO_HEAP_TYPES = 4 };
