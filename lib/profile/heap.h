// The heap's metrics, and what is known of it over the whole recording, whatever the selection.
#pragma once

#include "base/strings.h"
#include "base/units.h"

typedef enum {
    NOT_HEAP,
    HEAP_ALLOC_BYTES,
    HEAP_ALLOC_COUNT,
    HEAP_LIVE_BYTES,
    HEAP_LIVE_COUNT,
    HEAP_PEAK_BYTES,
    HEAP_SHORT_LIVED_COUNT,
    HEAP_SHORT_LIVED_BYTES,
    HEAP_METRIC_END,
} HeapMetric;

typedef struct {
    const char *name;
    Unit unit;
    HeapMetric bytes, count; // the two measures of the same blocks; the peak has no count
    bool is_level;           // it holds at one moment, where the others add up over time
} HeapMetricType;

extern const HeapMetricType HEAP_METRICS[HEAP_METRIC_END];

// NOT_HEAP for any other name.
HeapMetric heap_metric_named(const char *name);

// The most bytes in one step of time.
typedef struct {
    int64_t live, resident;
} HeapStep;

typedef struct {
    bool is_recorded, is_estimated;
    bool holds_changes;  // its metrics do, since some moment
    uint64_t interval;   // the mean bytes between samples; 1 for every allocation
    uint64_t short_life; // a block that is freed within this time is short-lived
    uint64_t lost;       // allocations and frees
    int64_t totals[HEAP_METRIC_END];
    uint64_t peak_time;    // from the start, like all times here
    uint64_t peak_changes; // how many come before the peak in the trace
    uint64_t step_ns;
    VECTOR(HeapStep) steps; // a few hundred at most, of all processes together
} Heap;

// A moment that the program or its user gave a label.
typedef struct {
    uint64_t time, pid;
    StringId label;
    int64_t live_bytes;    // of all processes
    uint64_t heap_changes; // how many come before it in the trace
} Snapshot;
