#include "capture/heap_blocks.h"

#include <math.h>

enum { FEWEST_YOUNG = 64, MOST_YOUNG = 16384, PLACES_PER_BLOCK = 8 };

Error *heap_process_create(HeapProcess **process)
{
    AUTO_FREE HeapProcess *created = NULL;
    TRY(ALLOCATE(&created, 1));
    TRY(vector_resize(&created->young, FEWEST_YOUNG));
    *process = TAKE(created);
    return NULL;
}

void heap_process_destroy(HeapProcess *process)
{
    if (!process)
        return;
    site_table_free(&process->sites);
    for (size_t i = 0; i < COUNT_OF(process->blocks); i++)
        table_free(&process->blocks[i]);
    vector_free(&process->young);
    vector_free(&process->ranges);
    free(process);
}

TraceAmount heap_weigh(uint64_t size, uint64_t interval)
{
    if (interval <= 1 || !size)
        return (TraceAmount){TRACE_PARTS_OF_BLOCK, (int64_t)size};
    double blocks = -1 / expm1(-(double)size / (double)interval);
    return (TraceAmount){llround(blocks * TRACE_PARTS_OF_BLOCK), llround(blocks * (double)size)};
}

static bool is_short_lived(const BlockStep *step, uint64_t born)
{
    return step->time < born + HEAP_SHORT_LIFE;
}

INLINED Error *count_allocation(const BlockStep *step, HeapSiteKey key, TraceAmount amount,
                                uint32_t *site)
{
    SiteTable *sites = &step->process->sites;
    uint32_t *recent = &step->process->recent_sites[key.stack % HEAP_RECENT_SITES];
    if (*recent >= sites->sites.count ||
        memcmp(&sites->sites.items[*recent], &key, sizeof key) != 0)
        TRY(table_intern(&sites->sites, &key, recent));
    *site = *recent;
    HeapChange *change;
    TRY(heap_log_grow(step->log, sites, *site, step->time, amount, &change));
    amount_add(&change->allocated, amount);
    return NULL;
}

INLINED Error *count_free(const BlockStep *step, uint32_t site, TraceAmount amount,
                          bool was_short_lived)
{
    HeapChange *change;
    TRY(heap_log_grow(step->log, &step->process->sites, site, step->time, amount_negated(amount),
                      &change));
    if (was_short_lived)
        amount_add(&change->short_lived, amount);
    return NULL;
}

INLINED HeapBlock *young_place(HeapProcess *process, uint64_t address)
{
    unsigned __int128 fraction = (uint64_t)(address * 0x9e3779b97f4a7c15u);
    return &process->young.items[fraction * process->young.count >> 64];
}

INLINED Error *move_to_table(HeapProcess *process, HeapBlock *young)
{
    HeapBlock *old;
    if (!young->time)
        return NULL;
    TRY(table_put(&process->blocks[0], &young->address, &old));
    *old = *young;
    young->time = 0;
    return NULL;
}

__attribute__((noinline)) static Error *add_young_places(HeapProcess *process)
{
    VECTOR_EACH (young, &process->young) {
        TRY(move_to_table(process, young));
        young->address = 0;
    }
    return vector_resize(&process->young, 4 * process->young.count);
}

// Gives an empty place for the block. One that still has the address has ended: its free was lost,
// or went past the runtime.
INLINED Error *put_block(const BlockStep *step, BlockKind kind, uint64_t address, HeapBlock **block)
{
    HeapProcess *process = step->process;
    if (process->young.count < SMALLER(process->blocks[0].count * PLACES_PER_BLOCK, MOST_YOUNG))
        TRY(add_young_places(process));
    *block = young_place(process, address);
    if (kind == BLOCK_CUSTOM) {
        TRY(table_put(&process->blocks[1], &address, block));
    } else if ((*block)->address != address) {
        TRY(move_to_table(process, *block));
        table_take(&process->blocks[0], &address, *block);
    }
    return (*block)->time ? count_free(step, (*block)->site, (*block)->amount, false) : NULL;
}

Error *heap_allocate(const BlockStep *step, HeapSiteKey site, uint64_t address, TraceAmount amount)
{
    HeapBlock *block;
    TRY(put_block(step, site.block, address, &block));
    *block = (HeapBlock){address, step->time | 1, amount};
    return count_allocation(step, site, amount, &block->site);
}

Error *heap_free(const BlockStep *step, BlockKind kind, uint64_t address)
{
    HeapUndo *undo = step->undo;
    undo->block.time = 0;
    HeapBlock *young = young_place(step->process, address);
    if (kind != BLOCK_CUSTOM && young->time && young->address == address) {
        undo->block = *young;
        young->time = 0;
    } else if (!table_take(&step->process->blocks[kind == BLOCK_CUSTOM], &address, &undo->block)) {
        return NULL;
    }
    undo->block_was_short_lived = is_short_lived(step, undo->block.time);
    return count_free(step, undo->block.site, undo->block.amount, undo->block_was_short_lived);
}

Error *heap_undo_free(const BlockStep *step, BlockKind kind, uint64_t address)
{
    HeapUndo *undo = step->undo;
    if (!undo->block.time || undo->block.address != address)
        return NULL;
    HeapBlock *block;
    TRY(put_block(step, kind, address, &block));
    *block = undo->block;
    undo->block.time = 0;
    return count_free(step, block->site, amount_negated(block->amount),
                      undo->block_was_short_lived);
}

static TraceAmount amount_of(HeapRange range)
{
    return (TraceAmount){TRACE_PARTS_OF_BLOCK, (int64_t)(range.end - range.start)};
}

static Error *insert_range(HeapRanges *ranges, HeapRange range)
{
    size_t at = vector_count_up_to(ranges, start, range.start);
    TRY(vector_push(ranges, range));
    memmove(ranges->items + at + 1, ranges->items + at, (ranges->count - 1 - at) * sizeof range);
    ranges->items[at] = range;
    return NULL;
}

static void remove_range(HeapRanges *ranges, size_t at)
{
    memmove(ranges->items + at, ranges->items + at + 1,
            (--ranges->count - at) * sizeof *ranges->items);
}

// Puts back pages that were never given up. Each stretch of them counts as a live block.
static Error *keep_range(const BlockStep *step, HeapRange range)
{
    if (range.start >= range.end)
        return NULL;
    TRY(insert_range(&step->process->ranges, range));
    return count_free(step, range.site, amount_negated(amount_of(range)), range.was_short_lived);
}

Error *heap_unmap(const BlockStep *step, uint64_t start, uint64_t size)
{
    HeapRanges *ranges = &step->process->ranges;
    uint64_t end = start + size;
    step->undo->ranges.count = 0;
    for (size_t at; start < end && (at = vector_count_up_to(ranges, end, start)) < ranges->count &&
                    ranges->items[at].start < end;) {
        HeapRange old = ranges->items[at], gone = old;
        remove_range(ranges, at);
        gone.start = LARGER(old.start, start);
        gone.end = SMALLER(old.end, end);
        gone.was_short_lived =
            gone.start == old.start && gone.end == old.end && is_short_lived(step, old.time);
        TRY(count_free(step, old.site, amount_of(old), gone.was_short_lived));
        TRY(keep_range(step, (HeapRange){old.start, gone.start, old.time, old.site}));
        TRY(keep_range(step, (HeapRange){gone.end, old.end, old.time, old.site}));
        TRY(vector_push(&step->undo->ranges, gone));
    }
    return NULL;
}

Error *heap_note_source(const BlockStep *step, uint64_t start, uint64_t size)
{
    const HeapRanges *ranges = &step->process->ranges;
    size_t at = vector_count_up_to(ranges, end, start);
    step->undo->ranges.count = 0;
    bool counts = at < ranges->count && ranges->items[at].start < start + size;
    return counts ? vector_push(&step->undo->ranges, ranges->items[at]) : NULL;
}

// Takes out a neighbour that was cut from the same mapping, and widens the range by it.
static Error *absorb(const BlockStep *step, size_t at, HeapRange *range)
{
    HeapRanges *ranges = &step->process->ranges;
    if (at >= ranges->count)
        return NULL;
    HeapRange other = ranges->items[at];
    if (other.site != range->site || other.time != range->time ||
        (other.end != range->start && other.start != range->end))
        return NULL;
    remove_range(ranges, at);
    range->start = SMALLER(range->start, other.start);
    range->end = LARGER(range->end, other.end);
    return count_free(step, other.site, amount_of(other), false);
}

Error *heap_undo_unmap(const BlockStep *step)
{
    AUTO_VECTOR HeapRanges gone = step->undo->ranges;
    step->undo->ranges = (HeapRanges){0};
    VECTOR_EACH (range, &gone) {
        TRY(heap_unmap(step, range->start, range->end - range->start));
        size_t next = vector_count_up_to(&step->process->ranges, start, range->start);
        TRY(absorb(step, next, range));
        if (next)
            TRY(absorb(step, next - 1, range));
        TRY(keep_range(step, *range));
    }
    return NULL;
}

Error *heap_map(const BlockStep *step, HeapSiteKey site, uint64_t start, uint64_t size)
{
    HeapRange range = {start, start + size, step->time};
    if (range.end <= range.start)
        return NULL;
    TRY(heap_unmap(step, start, size));
    TRY(count_allocation(step, site, amount_of(range), &range.site));
    return insert_range(&step->process->ranges, range);
}

Error *heap_restate(HeapLog *log, HeapProcess *process)
{
    AUTO_VECTOR IdVector new_ids = {0};
    TRY(heap_log_restate(log, &process->sites, &new_ids));
    for (size_t i = 0; i < COUNT_OF(process->blocks); i++)
        VECTOR_EACH (block, &process->blocks[i])
            block->site = new_ids.items[block->site];
    VECTOR_EACH (block, &process->young)
        if (block->time)
            block->site = new_ids.items[block->site];
    VECTOR_EACH (range, &process->ranges)
        range->site = new_ids.items[range->site];
    return NULL;
}
