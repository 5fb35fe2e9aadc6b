#include "replay/history.h"

enum { MOST_STEPS = 512 };

// When the steps run out, they are merged in pairs.
static void widen_steps(Heap *heap, History *history)
{
    HeapStep *steps = heap->steps.items;
    for (size_t i = 0; i < MOST_STEPS / 2; i++)
        steps[i] = (HeapStep){LARGER(steps[2 * i].live, steps[2 * i + 1].live),
                              LARGER(steps[2 * i].resident, steps[2 * i + 1].resident)};
    memset(steps + MOST_STEPS / 2, 0, MOST_STEPS / 2 * sizeof *steps);
    heap->step_ns *= 2;
    for (size_t i = 0; i < COUNT_OF(history->reached); i++)
        history->reached[i] /= 2;
}

static int64_t *level_in(HeapStep *step, bool is_resident)
{
    return is_resident ? &step->resident : &step->live;
}

// The level before holds until `time`.
static Error *set_level(History *history, Heap *heap, bool is_resident, int64_t bytes,
                        uint64_t time)
{
    if (!heap->step_ns) {
        TRY(vector_resize(&heap->steps, MOST_STEPS));
        heap->step_ns = NS_PER_US;
    }
    while (time / heap->step_ns >= MOST_STEPS)
        widen_steps(heap, history);
    int64_t *latest = level_in(&history->levels, is_resident);
    size_t *reached = &history->reached[is_resident];
    while (*reached < time / heap->step_ns)
        *level_in(&heap->steps.items[++*reached], is_resident) = *latest;
    int64_t *most = level_in(&heap->steps.items[*reached], is_resident);
    *latest = LARGER(bytes, 0);
    *most = LARGER(*most, *latest);
    return NULL;
}

Error *history_add_change(History *history, const TraceHeapChange *change, uint64_t time,
                          Profile *profile)
{
    Heap *heap = &profile->heap;
    history->heap_changes++;
    amount_add(&history->allocated, change->allocated);
    amount_add(&history->short_lived, change->short_lived);
    if (!(change->flags & TRACE_ABANDONED))
        amount_add(&history->kept, change->growth);
    history->live = value_add(history->live, change->growth.bytes);
    if (change->flags & TRACE_ESTIMATED) {
        heap->is_estimated = true;
        history->estimated_bytes = value_add(history->estimated_bytes, change->allocated.bytes);
        history->estimated_changes += change->allocated.bytes != 0;
    }
    history->is_within_moment = !(change->flags & TRACE_ENDS_MOMENT);
    if (history->is_within_moment)
        return NULL;
    if (history->live > heap->totals[HEAP_PEAK_BYTES]) {
        heap->totals[HEAP_PEAK_BYTES] = history->live;
        heap->peak_time = time;
        heap->peak_changes = history->heap_changes;
    }
    return set_level(history, heap, false, history->live, time);
}

Error *history_add_resident(History *history, uint64_t bytes, uint64_t time, Profile *profile)
{
    return set_level(history, &profile->heap, true, (int64_t)bytes, time);
}

static void resume(History *history, uint64_t time, Recording *recording)
{
    if (history->is_paused)
        recording->paused_ns += LARGER(time, history->pause_time) - history->pause_time;
    history->is_paused = false;
}

Error *history_add_mark(History *history, const TraceMark *mark, uint64_t time, Profile *profile)
{
    history->is_within_moment = false;
    if (mark->kind == TRACE_RESUME)
        resume(history, time, &profile->recording);
    if (mark->kind == TRACE_PAUSE && !history->is_paused) {
        history->is_paused = true;
        history->pause_time = time;
    }
    if (mark->kind != TRACE_SNAPSHOT)
        return NULL;
    Snapshot snapshot = {time, mark->pid, .live_bytes = history->live,
                         .heap_changes = history->heap_changes};
    TRY(strings_add(&profile->strings, mark->label, &snapshot.label));
    return vector_push(&profile->snapshots, snapshot);
}

static void set_totals(Heap *heap, HeapMetric bytes, TraceAmount amount)
{
    heap->totals[bytes] = amount.bytes;
    heap->totals[HEAP_METRICS[bytes].count] = amount_blocks(amount, &(int64_t){0});
}

Error *history_finish(History *history, Profile *profile)
{
    Heap *heap = &profile->heap;
    uint64_t end = profile->recording.duration_ns;
    resume(history, end, &profile->recording);
    set_totals(heap, HEAP_ALLOC_BYTES, history->allocated);
    set_totals(heap, HEAP_LIVE_BYTES, history->kept);
    set_totals(heap, HEAP_SHORT_LIVED_BYTES, history->short_lived);
    TRY(set_level(history, heap, false, history->levels.live, end));
    TRY(set_level(history, heap, true, history->levels.resident, end));
    heap->steps.count = heap->is_recorded ? end / heap->step_ns + 1 : 0;
    return NULL;
}
