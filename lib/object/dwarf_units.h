// Finds the compilation units that hold a batch of addresses, and reads only those.
#pragma once

#include "object/addresses.h"
#include "object/internal.h"
#include "object/names.h"

// Fills in the empty places that DWARF covers. One with a line but no function, as in assembly,
// gets a frame whose function is NO_ID. What was read before any damage stays.
// `shared_file` is the one that .gnu_debugaltlink names, or NULL if there is no such link.
MUST_CHECK Error *dwarf_resolve(ElfFile *file, ElfFile *shared_file, const Addresses *addresses,
                                Names *names);
