// What gperftools' files share: stacks of bare addresses, and after them the process's mappings.
#pragma once

#include "formats/import/import.h"
#include "formats/import/lines.h"
#include "object/addresses.h"

typedef struct {
    // Of all stacks, each with its innermost first, and callers inside the call.
    Addresses addresses;
    IdVector ends; // of each stack among them
    size_t deepest;
    IdVector stacks; // the profile's, once named
} BareStacks;

void bare_stacks_free(BareStacks *bare);

// Makes a stack of the addresses that were pushed since the last one.
MUST_CHECK Error *bare_stacks_end(Import *import, BareStacks *bare);

// Reads the mappings from the remaining lines, and fills in `stacks`. The profiler keeps only so
// many frames, so a stack with `cut_depth` or one more is marked as cut, unless any is deeper.
// `is_in_binary` has errors name an offset, and not a line.
MUST_CHECK Error *bare_stacks_name(Import *import, BareStacks *bare, Lines *lines, size_t cut_depth,
                                   bool is_in_binary);
