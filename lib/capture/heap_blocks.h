// The live blocks of one process. Only the recorder holds them: the trace gets sums by site.
#pragma once

#include "capture/heap_log.h"

typedef struct {
    uint64_t address;
    uint64_t time;      // 0 for no block
    TraceAmount amount; // what it stands for
    uint32_t site;
} HeapBlock;

// Mappings can be taken back in part.
typedef struct {
    uint64_t start, end;
    uint64_t time;
    uint32_t site;
    bool was_short_lived; // in a HeapUndo
} HeapRange;

typedef VECTOR(HeapRange) HeapRanges;

enum { HEAP_RECENT_SITES = 64 };

typedef struct {
    SiteTable sites;
    uint32_t recent_sites[HEAP_RECENT_SITES]; // by stack; only guesses
    // Most blocks die young. They wait here, by address, until another needs the place. An
    // address here, even that of a freed block, is not in the table. The places are a power
    // of two, and grow with the heap for as long as they fit a CPU's cache.
    VECTOR(HeapBlock) young;
    TABLE(HeapBlock) blocks[2]; // the allocator's, and custom ones
    HeapRanges ranges;          // sorted and disjoint
} HeapProcess;

// What a thread last freed or unmapped, in case the call fails. Zeroed is nothing.
typedef struct {
    HeapBlock block;
    bool block_was_short_lived;
    HeapRanges ranges;
} HeapUndo;

// One event of one thread.
typedef struct {
    HeapLog *log;
    HeapProcess *process;
    HeapUndo *undo;
    uint64_t time;
} BlockStep;

MUST_CHECK Error *heap_process_create(HeapProcess **process);
void heap_process_destroy(HeapProcess *process);

// What a sampled block stands for: itself, divided by the chance that it was sampled.
TraceAmount heap_weigh(uint64_t size, uint64_t interval);

MUST_CHECK Error *heap_allocate(const BlockStep *step, HeapSiteKey site, uint64_t address,
                                TraceAmount amount);

// A block that is not known was inherited, or made before the recording.
MUST_CHECK Error *heap_free(const BlockStep *step, BlockKind kind, uint64_t address);
MUST_CHECK Error *heap_undo_free(const BlockStep *step, BlockKind kind, uint64_t address);

MUST_CHECK Error *heap_map(const BlockStep *step, HeapSiteKey site, uint64_t start, uint64_t size);
MUST_CHECK Error *heap_unmap(const BlockStep *step, uint64_t start, uint64_t size);
MUST_CHECK Error *heap_undo_unmap(const BlockStep *step);

// Unmaps nothing, but like heap_unmap leaves ranges in the HeapUndo only if the pages count.
MUST_CHECK Error *heap_note_source(const BlockStep *step, uint64_t start, uint64_t size);

// See heap_log_restate. Every HeapUndo and thread id of the process is void afterwards.
MUST_CHECK Error *heap_restate(HeapLog *log, HeapProcess *process);
