// Finds the entry points of an allocator that is linked into a program, for the planner to patch.
#pragma once

#include "disasm/stubs.h"

typedef struct {
    uint64_t start, end;
    HookKind hook;
    uint32_t body; // in the stubs; 0 until it is patched
} AllocatorEntry;

// Zeroed is none.
typedef struct {
    VECTOR(AllocatorEntry) entries; // by start
    uint64_t jemalloc_control;      // set instead, if jemalloc must report its blocks itself
} BuiltinAllocator;

MUST_CHECK Error *builtin_allocator_find(BuiltinAllocator *allocator, const Survey *survey);
void builtin_allocator_free(BuiltinAllocator *allocator);

// NULL if none starts there.
AllocatorEntry *builtin_allocator_entry(const BuiltinAllocator *allocator, uint64_t start);

// Lets the entry points call each other unseen, so that each block counts once.
MUST_CHECK Error *builtin_allocator_finish(const BuiltinAllocator *allocator, Stubs *stubs,
                                           const Extents *moved, bool *is_seen);
