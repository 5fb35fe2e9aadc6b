// Walks one compilation unit for the functions and inlined calls around some addresses.
#pragma once

#include "object/addresses.h"
#include "object/dwarf_functions.h"

// Visits the addresses of a batch that lie in an entry's code. Start from zero.
typedef struct {
    size_t index; // of the current address
    ptrdiff_t next_range;
    Dwarf_Addr base, end;
} RangeWalk;

bool dwarf_next_address(Dwarf_Die *die, const Addresses *addresses, RangeWalk *walk);

// `places` are the ascending indices of those addresses that lie in the unit.
MUST_CHECK Error *dwarf_resolve_unit(DwarfFunctions *functions, Dwarf_Die *unit,
                                     const Addresses *addresses, const IdVector *places);
