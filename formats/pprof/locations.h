// The model has a frame for each function at an address; pprof has one location for the address,
// with a line for each function. This regroups a slice's frames that way.
#pragma once

#include "profile/slice.h"

// A frame, and through `outer` the frames that it is inlined into.
typedef struct {
    uint32_t frame, outer; // `outer` is NO_ID at the end
} ChainKey;

typedef struct {
    ChainKey key;
    uint32_t location; // its id, or 0 while it is only the outer part of others
} Chain;

typedef struct {
    const Slice *slice;
    TABLE(Chain) chains;
    IdVector used; // chains, by location id - 1
    struct NodePlace *places;
} Locations;

MUST_CHECK Error *locations_init(Locations *locations, const Slice *slice);

// Gives each frame a location of its own.
MUST_CHECK Error *locations_init_apart(Locations *locations, const Slice *slice);
void locations_free(Locations *locations);

// Gives the id of the innermost location of the stack at *node, and moves *node to its caller.
MUST_CHECK Error *locations_pop(Locations *locations, uint32_t *node, uint32_t *id);
