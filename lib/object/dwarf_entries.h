// What names and prototypes both ask of a single DWARF entry.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

// Entries nested deeper than this are left unread, which bounds recursion.
enum { DWARF_DEEPEST = 512 };

// These three look at the entry's origin and declaration too.
bool dwarf_has_flag(Dwarf_Die *die, unsigned name);
uint64_t dwarf_number_or(Dwarf_Die *die, unsigned name, uint64_t otherwise);
// Without typedefs and qualifiers. False if there is none.
bool dwarf_plain_type(Dwarf_Die *die, Dwarf_Die *type);

// The end of the chain of entries that refer to each other by that attribute.
Dwarf_Die dwarf_follow(Dwarf_Die die, unsigned name);

static inline Dwarf_Die dwarf_origin(Dwarf_Die die)
{
    return dwarf_follow(die, DW_AT_abstract_origin);
}

// The entry that holds a unit's functions, which with split DWARF is in a .dwo file. If that is
// missing, it gives the unit itself, and false.
bool dwarf_unit_root(Dwarf_Die *unit, Dwarf_Die *root);
