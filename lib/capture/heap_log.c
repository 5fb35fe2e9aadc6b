#include "capture/heap_log.h"

static const uint64_t SHORTEST_STRETCH = 100 * NS_PER_US, LONGEST_STRETCH = 10 * NS_PER_MS;
static const uint64_t LONGEST_BUSY_STRETCH = 90 * NS_PER_MS;

void heap_log_free(HeapLog *log)
{
    vector_free(&log->changed);
    table_free(&log->totals);
}

void site_table_free(SiteTable *sites)
{
    table_free(&sites->threads);
    table_free(&sites->sites);
}

static void move_recent(HeapSite *site)
{
    amount_add(&site->up_to_peak.allocated, site->recent.allocated);
    amount_add(&site->up_to_peak.growth, site->recent.growth);
    amount_add(&site->up_to_peak.short_lived, site->recent.short_lived);
    site->recent = (HeapChange){0};
}

Error *heap_log_touch(HeapLog *log, SiteTable *sites, uint32_t id)
{
    HeapSite *site = &sites->sites.items[id];
    if (site->touched_in)
        move_recent(site);
    else
        TRY(vector_push(&log->changed, (ChangedSite){sites, id}));
    site->touched_in = log->epoch;
    return NULL;
}

static Error *release_row(HeapLog *log, uint64_t flags)
{
    if (!log->holds_row)
        return NULL;
    log->holds_row = false;
    log->held.flags |= flags;
    return trace_write_heap_change(log->sink->writer, &log->held);
}

static Error *write_references(HeapLog *log, SiteTable *sites, HeapSite *site)
{
    static const TraceMarker roots[BLOCK_KINDS] = {
        [BLOCK_MAPPED] = TRACE_ROOT_MAPPED, [BLOCK_CUSTOM] = TRACE_ROOT_CUSTOM};
    Sink *sink = log->sink;
    HeapThread *thread = &sites->threads.items[site->key.thread];
    if (thread->written_in != sink->segment) {
        thread->written_in = sink->segment;
        TraceThread record = {thread->key.tid, thread->key.start_time, thread->key.name,
                              sites->pid,      sites->start_time,      sites->name};
        TRY(trace_write(sink->writer, &(TraceItem){TRACE_THREAD, .thread = record},
                        &thread->written_id));
    }
    if (site->written_in == sink->segment)
        return NULL;
    site->written_in = sink->segment;
    return lasting_stacks_write(log->stacks, sink, site->key.stack, roots[site->key.block],
                                &site->written_stack);
}

static Error *write_row(HeapLog *log, SiteTable *sites, HeapSite *site, const HeapChange *change,
                        uint64_t time, uint64_t flags)
{
    if (memcmp(change, &(HeapChange){0}, sizeof *change) == 0)
        return NULL;
    TRY(release_row(log, 0));
    TRY(write_references(log, sites, site));
    log->holds_row = true;
    log->held = (TraceHeapChange){sites->threads.items[site->key.thread].written_id,
                                  site->written_stack,
                                  time,
                                  flags | (site->key.is_estimated ? TRACE_ESTIMATED : 0),
                                  change->allocated,
                                  change->growth,
                                  change->short_lived};
    return NULL;
}

static Error *add_to_totals(HeapLog *log, HeapSiteKey key, const HeapChange *change)
{
    enum { MOST_TOTALS = 1 << 15 };
    HeapTotal *total;
    key.thread = 0;
    if (!change->allocated.parts && !change->short_lived.parts)
        return NULL;
    if (log->totals.count >= MOST_TOTALS && !table_find(&log->totals, &key)) {
        log->stacks->frames.count = 0;
        TRY(vector_push(&log->stacks->frames, placed_marker(TRACE_CUT_NO_STACK)));
        TRY(lasting_stacks_add(log->stacks, &key.stack));
    }
    TRY(table_put(&log->totals, &key, &total));
    amount_add(&total->allocated, change->allocated);
    amount_add(&total->short_lived, change->short_lived);
    return NULL;
}

static Error *write_and_clear(HeapLog *log, ChangedSite changed, HeapChange *change, uint64_t time)
{
    HeapSite *site = &changed.owner->sites.items[changed.site];
    TRY(write_row(log, changed.owner, site, change, time, 0));
    if (log->keeps_totals)
        TRY(add_to_totals(log, site->key, change));
    amount_add(&site->live, change->growth);
    amount_add(&log->allocated, change->allocated);
    *change = (HeapChange){0};
    return NULL;
}

// A ripple that is no record is not worth a moment of its own.
static bool has_notable_peak(const HeapLog *log)
{
    int64_t highest = log->highest_in_stretch, ends = LARGER(log->total_at_start, log->total);
    return highest > ends && (highest > log->highest_ever || (double)highest > 1.01 * (double)ends);
}

Error *heap_log_flush(HeapLog *log)
{
    bool splits = has_notable_peak(log);
    VECTOR_EACH (changed, &log->changed) {
        HeapSite *site = &changed->owner->sites.items[changed->site];
        if (!splits || site->touched_in != log->epoch)
            move_recent(site);
        site->touched_in = 0;
        TRY(write_and_clear(log, *changed, &site->up_to_peak,
                            splits ? log->peak_time : log->last_time));
    }
    TRY(release_row(log, TRACE_ENDS_MOMENT));
    VECTOR_EACH (changed, &log->changed)
        TRY(write_and_clear(log, *changed, &changed->owner->sites.items[changed->site].recent,
                            log->last_time));
    log->changed.count = log->stretch_end = 0;
    log->highest_ever = LARGER(log->highest_ever, log->highest_in_stretch);
    return release_row(log, TRACE_ENDS_MOMENT);
}

// Sums of many changes compress badly, so a busy stretch is drawn out.
static bool is_to_go_on(const HeapLog *log, uint64_t time, uint64_t elapsed)
{
    enum { BUSY_CHANGES = 32, BUSY_STRETCHES_IN_A_RUN = 6 };
    return log->stretch_end && log->recent_changes >= BUSY_CHANGES &&
           time - LARGER(log->last_time, log->stretch_start) < NS_PER_MS &&
           time - log->stretch_start <
               SMALLER(elapsed / BUSY_STRETCHES_IN_A_RUN, LONGEST_BUSY_STRETCH);
}

Error *heap_log_turn_stretch(HeapLog *log, uint64_t time)
{
    enum { STRETCHES_IN_A_RUN = 200 }; // so that a short run has a curve too
    uint64_t start = log->sink->recording.start_time, elapsed = LARGER(time, start) - start;
    bool goes_on = is_to_go_on(log, time, elapsed);
    if (!goes_on)
        TRY(heap_log_flush(log));
    log->recent_changes = 0;
    log->stretch_end =
        time + SMALLER(LARGER(elapsed / STRETCHES_IN_A_RUN, SHORTEST_STRETCH), LONGEST_STRETCH);
    if (goes_on)
        return NULL;
    log->stretch_start = time;
    log->total_at_start = log->highest_in_stretch = log->total;
    log->epoch++;
    return NULL;
}

Error *heap_log_abandon(HeapLog *log, SiteTable *sites, uint64_t time, bool are_leaks)
{
    TRY(heap_log_flush(log));
    log->last_time = LARGER(log->last_time, time);
    VECTOR_EACH (site, &sites->sites) {
        HeapChange change = {.growth = amount_negated(site->live)};
        TRY(write_row(log, sites, site, &change, log->last_time, are_leaks ? TRACE_ABANDONED : 0));
        log->total = (int64_t)((uint64_t)log->total + (uint64_t)change.growth.bytes);
    }
    return release_row(log, TRACE_ENDS_MOMENT);
}

static Error *copy_live_sites(const SiteTable *from, SiteTable *to, IdVector *new_ids)
{
    TRY(vector_resize(new_ids, from->sites.count));
    for (size_t i = 0; i < from->sites.count; i++) {
        const HeapSite *site = &from->sites.items[i];
        if (!site->live.parts && !site->live.bytes)
            continue;
        HeapSiteKey key = site->key;
        TRY(table_intern(&to->threads, &from->threads.items[key.thread].key, &key.thread));
        TRY(table_intern(&to->sites, &key, &new_ids->items[i]));
        to->sites.items[new_ids->items[i]].live = site->live;
    }
    return NULL;
}

Error *heap_log_restate(HeapLog *log, SiteTable *sites, IdVector *new_ids)
{
    SCOPED(site_table_free) SiteTable other = {sites->pid, sites->start_time};
    memcpy(other.name, sites->name, sizeof other.name);
    TRY(copy_live_sites(sites, &other, new_ids));
    SiteTable kept = other;
    other = *sites;
    *sites = kept;
    uint64_t time = log->sink->recording.segment_time;
    VECTOR_EACH (site, &sites->sites)
        TRY(write_row(log, sites, site, &(HeapChange){.growth = site->live}, time, TRACE_RESTATED));
    return release_row(log, TRACE_ENDS_MOMENT);
}

Error *heap_log_write_totals(HeapLog *log)
{
    SCOPED(site_table_free) SiteTable everyone = {.name = "[all]"};
    TRY(table_intern(&everyone.threads, &(HeapThreadKey){.name = "[all]"}, &(uint32_t){0}));
    VECTOR_EACH (total, &log->totals) {
        HeapChange change = {.allocated = total->allocated, .short_lived = total->short_lived};
        TRY(write_row(log, &everyone, &(HeapSite){total->key}, &change,
                      log->sink->recording.segment_time, 0));
    }
    return release_row(log, TRACE_ENDS_MOMENT);
}
