#include "replay/heap_values.h"

#include "profile/allocators.h"
#include "profile/comparison.h"

// A custom allocator may send estimates into an exact recording, and does not tell its rate.
static double bytes_of_a_sample(const RawProfile *raw, const Heap *heap)
{
    const History *history = &raw->history;
    if (heap->interval > 1)
        return (double)heap->interval;
    return history->estimated_changes
               ? (double)history->estimated_bytes / (double)history->estimated_changes
               : 0;
}

static void set_grains(const RawProfile *raw, const uint32_t *ids, Profile *profile)
{
    for (HeapMetric kind = NOT_HEAP + 1; kind < HEAP_METRIC_END; kind++) {
        Metric *metric = &profile->metrics.items[ids[kind]];
        int64_t bytes = metric_total(&profile->metrics.items[ids[HEAP_METRICS[kind].bytes]]);
        metric->grain = bytes_of_a_sample(raw, &profile->heap);
        if (metric->unit == UNIT_COUNT && bytes)
            metric->grain *= (double)metric_total(metric) / (double)bytes;
        metric->base_grain = metric->grain;
    }
}

static Error *time_amount(RawProfile *raw, Sample key, uint64_t time, HeapMetric bytes,
                          TraceAmount amount)
{
    TimedSum sum = {{time, key.stack, key.thread, TIMED_HEAP, bytes}, {amount.bytes, amount.parts}};
    return amount.bytes || amount.parts ? timed_values_add(&raw->timed, sum) : NULL;
}

Error *time_heap_change(RawProfile *raw, Sample key, const TraceHeapChange *change, uint64_t time)
{
    if (!raw->timed.detail || raw->heap.has_closed)
        return NULL;
    TRY(time_amount(raw, key, time, HEAP_LIVE_BYTES, change->growth));
    if (!raw->heap.has_opened)
        return NULL;
    TRY(time_amount(raw, key, time, HEAP_ALLOC_BYTES, change->allocated));
    return time_amount(raw, key, time, HEAP_SHORT_LIVED_BYTES, change->short_lived);
}

// Steps of the golden ratio spread evenly over a block, so that sites with like counts, such as 1.6
// each, are not all rounded the same way.
static int64_t first_carry(size_t site)
{
    static const uint64_t GOLDEN = 0x9e3779b97f4a7c15;
    return (int64_t)(site * GOLDEN / (UINT64_MAX / TRACE_PARTS_OF_BLOCK + 1)) -
           TRACE_PARTS_OF_BLOCK / 2;
}

// An estimated count is rounded for each site on its own, so that a level comes back to nothing.
static Error *add_timelines(const RawProfile *raw, const uint32_t *stacks, const uint32_t *ids,
                            Profile *profile)
{
    typedef struct {
        TimedKey site;
        Sample sample;
        int64_t carry;
    } Rounding;
    AUTO_TABLE TABLE(Rounding) roundings = {0};
    VECTOR_EACH (sum, &raw->timed.sums) {
        TimedKey key = sum->key;
        if (key.source != TIMED_HEAP)
            continue;
        key.time = 0;
        size_t known = roundings.count;
        Rounding *site;
        TRY(table_put(&roundings, &key, &site));
        if (roundings.count > known) {
            site->sample = (Sample){allocators_find_asker(profile, stacks[key.stack]), key.thread};
            site->carry = first_carry(known);
        }
        TraceAmount amount = {.bytes = sum->figures[0], .parts = sum->figures[1]};
        TRY(profile_add_timed_value(profile, ids[key.detail], site->sample, sum->key.time,
                                    amount.bytes));
        TRY(profile_add_timed_value(profile, ids[HEAP_METRICS[key.detail].count], site->sample,
                                    sum->key.time, amount_blocks(amount, &site->carry)));
    }
    return NULL;
}

Error *add_heap_values(const RawProfile *raw, const uint32_t *stacks, Profile *profile)
{
    if (!profile->heap.is_recorded)
        return NULL;
    uint32_t ids[HEAP_METRIC_END];
    for (HeapMetric kind = NOT_HEAP + 1; kind < HEAP_METRIC_END; kind++) {
        TRY(profile_add_metric(profile, HEAP_METRICS[kind].name, HEAP_METRICS[kind].unit,
                               &ids[kind]));
        profile->metrics.items[ids[kind]].heap = kind;
        if (raw->timed.detail && kind != HEAP_PEAK_BYTES)
            profile->metrics.items[ids[kind]].timing =
                HEAP_METRICS[kind].is_level ? TIMING_CHANGES : TIMING_MOMENTS;
        profile->metrics.items[ids[kind]].is_estimated = profile->heap.is_estimated;
    }
    VECTOR_EACH (row, &raw->heap.rows) {
        Sample sample = {allocators_find_asker(profile, stacks[row->key.stack]), row->key.thread};
        if (row->is_base)
            TRY(profile_add_base_thread(profile, &sample.thread));
        for (HeapMetric kind = NOT_HEAP + 1; kind < HEAP_METRIC_END; kind++)
            if (row->values[kind])
                TRY(profile_add_value(profile, sample, ids[kind], row->values[kind]));
    }
    set_grains(raw, ids, profile);
    return add_timelines(raw, stacks, ids, profile);
}
