// The names, files and lines of DWARF entries, each worked out once.
#pragma once

#include <elfutils/libdw.h>

#include "object/names.h"

// Something libdw keeps at a fixed address, and what was made of it.
typedef struct {
    const void *source;
    uint32_t id, count;
} DwarfMemo;

// An entry by its position, so that a list of siblings can be searched.
typedef struct {
    uint64_t offset;
    Dwarf_Die die;
} DwarfChild;

// For one Dwarf handle. Start with only `names` set.
typedef struct {
    Names *names;
    TABLE(DwarfMemo) functions, files;
    TABLE(DwarfMemo) families; // for an entry, the run of `children` that are its own
    VECTOR(DwarfChild) children;
    const char *damage; // libdw's word for the first fault that was met
} DwarfFunctions;

void dwarf_functions_free(DwarfFunctions *functions);

// For a subprogram or an inlined call.
MUST_CHECK Error *dwarf_function_of(DwarfFunctions *functions, Dwarf_Die *die, uint32_t *function);

// For DW_AT_decl_file or DW_AT_call_file. A NULL attribute gives 0, here and in the next.
MUST_CHECK Error *dwarf_file_of(DwarfFunctions *functions, Dwarf_Attribute *attribute,
                                StringId *file);
uint32_t dwarf_number_of(Dwarf_Attribute *attribute);

// Sets the frame's file and line, if the unit's line table has the address.
MUST_CHECK Error *dwarf_line_of(DwarfFunctions *functions, Dwarf_Die *unit, uint64_t address,
                                NamedFrame *frame);

// Steps through an entry's children, noting any damage.
bool dwarf_first_child(DwarfFunctions *functions, Dwarf_Die *parent, Dwarf_Die *child);
bool dwarf_next_sibling(DwarfFunctions *functions, Dwarf_Die *die);
