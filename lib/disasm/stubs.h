// Writes a plan, as abi/calls.h lays it out: the stubs, and the changes that lead to them.
#pragma once

#include "abi/calls.h"
#include "disasm/patchable.h"

// From this offset in the stubs on, the stack is as it would be at `address` in the module. For 0,
// the return address is on top.
typedef struct {
    uint64_t offset, address;
} StubPlace;

typedef VECTOR(StubPlace) StubPlaces;

// What a stub does before the function's own code.
typedef struct {
    bool has_entry_hook, has_allocator_hook;
    HookKind entry_hook, allocator_hook;
    uint32_t tag;
    Bytes recipe;
} StubOrder;

// Zeroed but for `survey`.
typedef struct {
    const Survey *survey;
    Buffer code;
    IdVector distances;
    VECTOR(PlanWrite) writes;
    StubPlaces places;
    IdVector import_stubs; // by import; 0 for none
} Stubs;

void stubs_free(Stubs *stubs);

// All imports come before any function.
MUST_CHECK Error *stubs_add_import(Stubs *stubs, uint32_t import, const StubOrder *order);

// Gives the offset of the moved instructions, from which the function runs without its hooks.
MUST_CHECK Error *stubs_add_function(Stubs *stubs, uint64_t start, const Displaced *displaced,
                                     const StubOrder *order, uint32_t *body);

// Makes a transfer with a wide distance go to that offset in the stubs instead.
MUST_CHECK Error *stubs_divert(Stubs *stubs, const Transfer *transfer, uint32_t offset);

// `moved` lists what was displaced, in order.
MUST_CHECK Error *stubs_finish(Stubs *stubs, const Extents *moved, PlanHead head, Buffer *plan);
