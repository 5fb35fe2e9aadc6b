// The machine code of functions, and where calls through pointers lead.
#pragma once

#include "object/addresses.h"
#include "object/extents.h"

// For each address, the stretch of code around it, by its symbol or else by the unwind table.
// Zero where neither tells.
MUST_CHECK Error *object_bodies(Object *object, const Addresses *addresses, Extent *bodies);

// What the loader puts in a slot: the address of a symbol, or of something in the object itself.
typedef struct {
    const char *symbol;
    uint64_t address;
} SlotContents;

SlotContents object_slot(const Object *object, uint64_t slot);
