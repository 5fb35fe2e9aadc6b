#include "replay/heap_sites.h"

#include "profile/comparison.h"

void heap_sites_free(HeapSites *sites)
{
    table_free(&sites->sites);
    vector_free(&sites->rows);
}

static void set_peak(HeapSites *sites, int64_t bytes, uint64_t time)
{
    sites->peak = bytes;
    sites->peak_time = time;
    sites->peak_number++;
}

static void set_values(HeapRow *row, HeapMetric bytes, TraceAmount amount, int64_t *carries)
{
    row->values[bytes] = amount.bytes;
    row->values[HEAP_METRICS[bytes].count] = amount_blocks(amount, &carries[bytes]);
}

static Error *add_rows(HeapSites *sites, bool is_base, bool is_at_end)
{
    int64_t carries[HEAP_METRIC_END] = {0};
    VECTOR_EACH (site, &sites->sites) {
        TraceAmount live = site->live;
        if (is_at_end)
            live = (TraceAmount){change_of(site->abandoned.parts, live.parts),
                                 change_of(site->abandoned.bytes, live.bytes)};
        // What had left before the base is no growth since.
        if (is_base && !is_at_end)
            site->abandoned = (TraceAmount){0};
        HeapRow row = {site->key, is_base};
        set_values(&row, HEAP_ALLOC_BYTES, site->allocated, carries);
        set_values(&row, HEAP_SHORT_LIVED_BYTES, site->short_lived, carries);
        set_values(&row, HEAP_LIVE_BYTES, live, carries);
        row.values[HEAP_PEAK_BYTES] =
            site->peak_number == sites->peak_number ? site->at_peak : site->live.bytes;
        if (memcmp(row.values, (int64_t[HEAP_METRIC_END]){0}, sizeof row.values) != 0)
            TRY(vector_push(&sites->rows, row));
    }
    return NULL;
}

// An edge never splits a moment, since only whole ones are states that the program had.
static bool has_passed(const Edge *edge, const History *history, uint64_t time)
{
    return edge->is_set && (edge->is_placed ? history->heap_changes >= edge->heap_changes
                                            : !history->is_within_moment && time >= edge->time);
}

Error *heap_sites_add(HeapSites *sites, const Window *window, const History *history, Sample key,
                      const TraceHeapChange *change, uint64_t time)
{
    if (!sites->has_opened && (!window->from.is_set || has_passed(&window->from, history, time))) {
        sites->has_opened = true;
        set_peak(sites, history->live, window->from.time);
    }
    if (!sites->has_base && has_passed(&window->since, history, time)) {
        sites->has_base = true;
        TRY(add_rows(sites, true, false));
    }
    sites->has_closed |= has_passed(&window->to, history, time);
    if (sites->has_closed)
        return NULL;

    HeapSite *site;
    TRY(table_put(&sites->sites, &key, &site));
    if (site->peak_number != sites->peak_number) {
        site->peak_number = sites->peak_number;
        site->at_peak = site->live.bytes;
    }
    amount_add(&site->live, change->growth);
    if (change->flags & TRACE_ABANDONED)
        amount_add(&site->abandoned, change->growth);
    if (!sites->has_opened)
        return NULL;
    amount_add(&site->allocated, change->allocated);
    amount_add(&site->short_lived, change->short_lived);
    int64_t live = value_add(history->live, change->growth.bytes);
    if ((change->flags & TRACE_ENDS_MOMENT) && live > sites->peak)
        set_peak(sites, live, time);
    return NULL;
}

static bool outlasts(const Edge *edge, uint64_t duration)
{
    return !edge->is_set || (!edge->is_placed && edge->time >= duration);
}

Error *heap_sites_finish(HeapSites *sites, const Window *window, const History *history,
                         uint64_t duration)
{
    if (!sites->has_opened)
        set_peak(sites, history->live, window->from.time);
    if (window->since.is_set && !sites->has_base)
        TRY(add_rows(sites, true, outlasts(&window->since, duration)));
    sites->is_at_end = !sites->has_closed && outlasts(&window->to, duration);
    TRY(add_rows(sites, false, sites->is_at_end));
    table_free(&sites->sites);
    return NULL;
}
