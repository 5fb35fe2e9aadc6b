// Makes the heap's metrics of a profile from the sums by site.
#pragma once

#include "replay/raw.h"

// `stacks` maps the raw ones to the profile's.
MUST_CHECK Error *add_heap_values(const RawProfile *raw, const uint32_t *stacks, Profile *profile);
