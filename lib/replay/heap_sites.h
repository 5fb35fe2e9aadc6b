// Sums heap changes by thread and stack, over a window. Its size follows the distinct sites.
#pragma once

#include "replay/history.h"
#include "replay/window.h"

typedef struct {
    Sample key; // a raw stack, and a thread of the profile
    TraceAmount allocated, short_lived, live;
    TraceAmount abandoned; // negative: what left `live` with its process
    // A site keeps its share of the peak only as it first changes after it. Until then, and so
    // while its number is not that of the latest peak, its share is what it has live.
    uint64_t peak_number;
    int64_t at_peak;
} HeapSite;

// A site's metrics.
typedef struct {
    Sample key;
    bool is_base;
    int64_t values[HEAP_METRIC_END];
} HeapRow;

// Zeroed is the start.
typedef struct {
    TABLE(HeapSite) sites;
    VECTOR(HeapRow) rows; // the result
    bool has_opened, has_base, has_closed;
    bool is_at_end; // the window outlasts the recording
    uint64_t peak_number, peak_time;
    int64_t peak;
} HeapSites;

void heap_sites_free(HeapSites *sites);

// `history` is as it was before this change.
MUST_CHECK Error *heap_sites_add(HeapSites *sites, const Window *window, const History *history,
                                 Sample key, const TraceHeapChange *change, uint64_t time);
MUST_CHECK Error *heap_sites_finish(HeapSites *sites, const Window *window, const History *history,
                                    uint64_t duration);
