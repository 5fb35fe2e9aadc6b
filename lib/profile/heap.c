#include "profile/heap.h"

const HeapMetricType HEAP_METRICS[HEAP_METRIC_END] = {
    [HEAP_ALLOC_BYTES] = {"alloc-bytes", UNIT_BYTES, HEAP_ALLOC_BYTES, HEAP_ALLOC_COUNT},
    [HEAP_ALLOC_COUNT] = {"alloc-count", UNIT_COUNT, HEAP_ALLOC_BYTES, HEAP_ALLOC_COUNT},
    [HEAP_LIVE_BYTES] = {"live-bytes", UNIT_BYTES, HEAP_LIVE_BYTES, HEAP_LIVE_COUNT, true},
    [HEAP_LIVE_COUNT] = {"live-count", UNIT_COUNT, HEAP_LIVE_BYTES, HEAP_LIVE_COUNT, true},
    [HEAP_PEAK_BYTES] = {"peak-bytes", UNIT_BYTES, HEAP_PEAK_BYTES, NOT_HEAP, true},
    [HEAP_SHORT_LIVED_COUNT] = {"short-lived-count", UNIT_COUNT, HEAP_SHORT_LIVED_BYTES,
                                HEAP_SHORT_LIVED_COUNT},
    [HEAP_SHORT_LIVED_BYTES] = {"short-lived-bytes", UNIT_BYTES, HEAP_SHORT_LIVED_BYTES,
                                HEAP_SHORT_LIVED_COUNT},
};

HeapMetric heap_metric_named(const char *name)
{
    for (HeapMetric metric = NOT_HEAP + 1; metric < HEAP_METRIC_END; metric++)
        if (strcmp(HEAP_METRICS[metric].name, name) == 0)
            return metric;
    return NOT_HEAP;
}
