// Reduces DWARF's types to what passing and showing a value need.
#pragma once

#include <elfutils/libdw.h>

#include "base/table.h"
#include "object/prototype.h"

typedef struct {
    const void *entry;
    ValueType type;
} KnownType;

// For one Dwarf handle, in which the enumerators' names lie. Zeroed is ready.
typedef struct {
    TABLE(KnownType) known;
    Enumerators enumerators;
} DwarfTypes;

void dwarf_types_free(DwarfTypes *types);

// The type of a parameter, or the result of a function.
MUST_CHECK Error *dwarf_type_of(DwarfTypes *types, Dwarf_Die *owner, ValueType *type);
