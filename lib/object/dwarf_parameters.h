// Reads one function's prototype, and decides how far each value's place is certain.
#pragma once

#include "object/dwarf_types.h"
#include "object/layout.h"

// `die` is the function's entry, the one that has its code.
MUST_CHECK Error *dwarf_read_prototype(DwarfTypes *types, Dwarf_Die *die,
                                       const LayoutFunction *function, Prototype *prototype);
