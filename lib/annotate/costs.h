// A function's cost by address and by line, from the slice alone. Private to lib/annotate.
#pragma once

#include "profile/slice.h"

typedef struct {
    int64_t self, total;
    uint32_t callee;      // see AnnotationRow
    int64_t callee_cost;  // of its costliest single call path
    uint32_t open_frames; // while walking; it makes recursion count once
} PlaceCost;

typedef struct {
    uint64_t offset;
    PlaceCost cost;
    bool is_inlined; // the function's frame here
} AddressCost;

typedef struct {
    uint32_t function; // the one being annotated, or one inlined into it
    StringId file;
    uint32_t line;
} LineKey;

typedef struct {
    LineKey key;
    PlaceCost cost;
} LineCost;

typedef struct {
    TABLE(AddressCost) addresses;
    TABLE(LineCost) lines;
    int64_t self, total;
    const Slice *slice;
    uint32_t function;
} Costs;

// Makes several offsets count as one place, so that a stack which holds them counts once.
typedef struct {
    uint64_t (*place_of)(const void *context, uint64_t offset);
    const void *context;
} CostGrouping;

// `grouping` may be NULL; otherwise its places stand in for the offsets.
MUST_CHECK Error *costs_compute(Costs *costs, const Slice *slice, uint32_t function,
                                const CostGrouping *grouping);
void costs_free(Costs *costs);
