// Decides which blocks are sampled, and reports them and their frees.
#pragma once

#include "runtime/sampled_blocks.h"

// The bytes that the thread may allocate before its next sample. At 0 it has yet to draw them, or
// is not sampling: recording is off, or takes every block.
extern PER_THREAD uint64_t heap_bytes_left;

// 0 while every free must be looked at, and otherwise 1.
extern _Atomic uint16_t heap_least_count;

// The usual fate of an allocation, which then needs no more than this.
INLINED bool heap_passes(size_t size)
{
    uint64_t left = heap_bytes_left;
    if (UNLIKELY(size >= left))
        return false;
    heap_bytes_left = left - size;
    return true;
}

// Likewise of a free.
INLINED bool heap_free_passes(const void *block)
{
    return LIKELY(atomic_load_explicit(sampled_count_of((uint64_t)block), memory_order_relaxed) <
                  atomic_load_explicit(&heap_least_count, memory_order_relaxed));
}

// The mean bytes between samples: 1 for every block, and 0 if allocations are not recorded.
uint64_t heap_interval(void);

// For an allocation that did not pass: whether to report it.
bool heap_takes_sample(size_t size);

// After the allocator has given the block.
void heap_report_block(BlockKind kind, const void *block, size_t size, const Caller *caller);
void heap_report_weighed(const void *block, size_t size, uint64_t weight, void *const *frames,
                         size_t count);

// Before the allocator gets it back. True if the free was reported, which heap_keep can take back.
bool heap_report_free(BlockKind kind, const void *block);
void heap_keep(BlockKind kind, const void *block);

// Mappings are few, so all are reported.
void heap_report_unmap(const void *start, size_t size);
// In its place, before a move that leaves the old pages mapped.
void heap_report_source(const void *start, size_t size);
