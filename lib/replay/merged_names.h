// The packed names of one module from several traces, each of which has only those that it needs.
#pragma once

#include "base/buffer.h"
#include "object/addresses.h"
#include "object/names.h"

// Zeroed is empty.
typedef struct {
    Names names;
    TABLE(uint64_t) offsets; // of its places
} MergedNames;

void merged_names_free(MergedNames *merged);

// Damaged bytes add nothing.
MUST_CHECK Error *merged_names_add(MergedNames *merged, Bytes packed);

// Gives `names` a place for each offset. Those that no trace has named stay empty, and are listed.
MUST_CHECK Error *merged_names_get(const MergedNames *merged, const Addresses *offsets,
                                   Names *names, Addresses *lacking);

// Fills the empty places, in their order, with those of `rest`.
MUST_CHECK Error *merged_names_complete(Names *names, const Names *rest);
