// Sums what happens to blocks by the site that allocated them, and writes those sums to the trace.
//
// Changes gather for a stretch of at most 10 ms, or 100 ms while they come thick and fast. If the
// total was highest in the middle of it, the stretch is written as two moments. For that, each site
// keeps its changes from before the latest peak apart from those after, and moves them over only
// when it is next touched.
#pragma once

#include "abi/events.h"
#include "capture/lasting_stacks.h"

static const uint64_t HEAP_SHORT_LIFE = NS_PER_MS;

typedef struct {
    TraceAmount allocated, growth, short_lived;
} HeapChange;

// A thread as it was named when it allocated.
typedef struct {
    uint64_t tid, start_time;
    char name[TASK_NAME_SIZE];
} HeapThreadKey;

typedef struct {
    HeapThreadKey key;
    uint32_t written_id, written_in;
} HeapThread;

typedef struct {
    uint32_t thread, stack;
    uint32_t block; // a BlockKind
    uint32_t is_estimated;
} HeapSiteKey;

typedef struct {
    HeapSiteKey key;
    uint64_t touched_in; // HeapLog.epoch, or 0 while it has no changes
    HeapChange recent, up_to_peak;
    TraceAmount live; // as far as it has been written
    uint32_t written_stack, written_in;
} HeapSite;

// Those of one process. It must not move while it has changes.
typedef struct {
    uint64_t pid, start_time;
    char name[TASK_NAME_SIZE];
    TABLE(HeapThread) threads;
    TABLE(HeapSite) sites;
} SiteTable;

typedef struct {
    SiteTable *owner;
    uint32_t site;
} ChangedSite;

// All that was allocated at one stack, by any thread. Beyond a bound, new stacks share one.
typedef struct {
    HeapSiteKey key; // its thread is 0
    TraceAmount allocated, short_lived;
} HeapTotal;

// Zeroed but for the first two.
typedef struct {
    Sink *sink;
    LastingStacks *stacks;
    VECTOR(ChangedSite) changed;
    uint64_t epoch; // counts the peaks
    int64_t total, total_at_start, highest_in_stretch, highest_ever;
    uint64_t peak_time, last_time;
    uint64_t stretch_start, stretch_end, recent_changes;
    TraceAmount allocated; // ever
    bool keeps_totals;
    TABLE(HeapTotal) totals;
    // Each row is held back until it is known whether it ends its moment.
    TraceHeapChange held;
    bool holds_row;
} HeapLog;

void heap_log_free(HeapLog *log);
void site_table_free(SiteTable *sites);

// Writes what has gathered.
MUST_CHECK Error *heap_log_flush(HeapLog *log);

// For a process that has ended: its blocks leave the total.
MUST_CHECK Error *heap_log_abandon(HeapLog *log, SiteTable *sites, uint64_t time, bool are_leaks);

// At the start of a segment, after a flush. This also drops the sites and threads that have nothing
// live; `new_ids` gets each old site's id.
MUST_CHECK Error *heap_log_restate(HeapLog *log, SiteTable *sites, IdVector *new_ids);

// After a flush, for a segment that only a trace of its own gets.
MUST_CHECK Error *heap_log_write_totals(HeapLog *log);

MUST_CHECK Error *heap_log_turn_stretch(HeapLog *log, uint64_t time);
MUST_CHECK Error *heap_log_touch(HeapLog *log, SiteTable *sites, uint32_t site);

static inline void amount_add(TraceAmount *sum, TraceAmount amount)
{
    sum->parts = (int64_t)((uint64_t)sum->parts + (uint64_t)amount.parts);
    sum->bytes = (int64_t)((uint64_t)sum->bytes + (uint64_t)amount.bytes);
}

static inline TraceAmount amount_negated(TraceAmount amount)
{
    return (TraceAmount){(int64_t) - (uint64_t)amount.parts, (int64_t) - (uint64_t)amount.bytes};
}

// Adds `growth` to a site, and gives the change, for the caller to add the other amounts to.
MUST_CHECK static inline Error *heap_log_grow(HeapLog *log, SiteTable *sites, uint32_t id,
                                              uint64_t time, TraceAmount growth,
                                              HeapChange **change)
{
    if (time >= log->stretch_end)
        TRY(heap_log_turn_stretch(log, time));
    HeapSite *site = &sites->sites.items[id];
    if (site->touched_in != log->epoch)
        TRY(heap_log_touch(log, sites, id));
    log->recent_changes++;
    *change = &site->recent;
    amount_add(&site->recent.growth, growth);
    log->last_time = LARGER(log->last_time, time);
    log->total = (int64_t)((uint64_t)log->total + (uint64_t)growth.bytes);
    if (log->total > log->highest_in_stretch) {
        log->highest_in_stretch = log->total;
        log->peak_time = log->last_time;
        log->epoch++;
    }
    return NULL;
}
