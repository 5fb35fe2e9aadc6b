// Where DWARF says that a parameter lies at its function's first instruction.
#pragma once

#include <elfutils/libdw.h>

#include "object/prototype.h"

// Sets the parameter's places from its entry `die`, to PLACE_UNKNOWN for anything but a plain
// register, a word of the caller's stack or a constant. Its type must be set.
void dwarf_locate(Dwarf_Die *function, uint64_t entry, Dwarf_Die *die, Parameter *parameter);

// Whether the function addresses its variables as clang does in unoptimized code.
bool dwarf_has_plain_frame(Dwarf_Die *function);
