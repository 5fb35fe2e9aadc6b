// The decoded machine code that holds a function, with its names and lines. Private to
// lib/annotate.
#pragma once

#include "annotate/annotate.h"
#include "annotate/costs.h"
#include "object/addresses.h"
#include "object/extents.h"
#include "object/names.h"

typedef struct {
    uint64_t address;
    uint8_t size;
    Flow flow;
    uint64_t target;
    StringId text, callee; // in Listing.texts
    bool starts_body;
    // The depth of the function's frame among those at this address; NO_ID for the code of a host
    // that it was inlined into.
    uint32_t depth;
} Step;

// Zeroed is empty.
typedef struct {
    Object *object;
    VECTOR(Extent) bodies; // ascending: the function, its cold part, and its hosts
    VECTOR(Step) steps;
    Names names; // a place for each step
    Strings texts;
    size_t unknown_count; // of instructions that are shown as bytes
} Listing;

// The error says why there is no machine code.
MUST_CHECK Error *listing_read(Listing *listing, const Profile *profile, uint32_t function,
                               const Costs *costs, const AnnotateOptions *options);
void listing_free(Listing *listing);

// The frame at `depth` of a step.
static inline const NamedFrame *listing_frame(const Listing *listing, size_t step, uint32_t depth)
{
    return &listing->names.frames.items[listing->names.places.items[step].first + depth];
}

static inline const char *listing_function_name(const Listing *listing, const NamedFrame *frame)
{
    return strings_get(&listing->names.strings,
                       listing->names.functions.items[frame->function].names.name);
}
