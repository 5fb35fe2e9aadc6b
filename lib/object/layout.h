// Where an object's functions are, and what else may lead into its code: all that patching needs.
#pragma once

#include "base/strings.h"
#include "object/addresses.h"
#include "object/extents.h"

// A function may have several names, and then has an entry for each, the usual name first.
typedef struct {
    uint64_t start, size;
    const char *symbol; // "" for one that only the unwind table tells of
    uint64_t rank;
    bool is_local;
} LayoutFunction;

// A word that the loader fills with the address of another object's function.
typedef struct {
    uint64_t slot;
    const char *symbol;
} LayoutImport;

typedef struct {
    Strings names;
    VECTOR(LayoutFunction) functions; // by start
    VECTOR(LayoutImport) imports;     // by slot
    Extents plts, data;
    Addresses pointers; // that relocations put into the data
    bool is_relocated;  // otherwise the data hold addresses as they are
    Extent text;        // the section of that name
} Layout;

MUST_CHECK Error *layout_read(Object *object, Layout *layout);
void layout_free(Layout *layout);
