// Where functions start and end, from the unwind table, which even a stripped file keeps.
#pragma once

#include "object/object.h"

typedef struct {
    uint64_t start, end;
} Extent;

typedef VECTOR(Extent) Extents;

// The neighbourhood of an address.
typedef struct {
    bool covered;  // `extent` holds the address
    Extent extent; // the last that starts at or before it; zero if there is none
} ExtentMatch;

MUST_CHECK Error *object_extent_at(Object *object, uint64_t address, ExtentMatch *match);

// For code that the unwind table leaves out: the latest place that its function can be shown not to
// start before. With a full symbol table that is the start itself, and *is_exact says so.
MUST_CHECK Error *object_function_floor(Object *object, uint64_t address, uint64_t *floor,
                                        bool *is_exact);

// `extents` are sorted and disjoint.
static inline bool extents_hold(const Extents *extents, uint64_t address)
{
    size_t before = vector_count_up_to(extents, start, address);
    return before && address < extents->items[before - 1].end;
}
