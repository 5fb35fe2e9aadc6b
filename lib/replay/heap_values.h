// Makes the heap's metrics of a profile from the sums by site.
#pragma once

#include "replay/raw.h"

// Keeps a change for the timelines, once the sites have seen it.
MUST_CHECK Error *time_heap_change(RawProfile *raw, Sample key, const TraceHeapChange *change,
                                   uint64_t time);

// `stacks` maps the raw ones to the profile's.
MUST_CHECK Error *add_heap_values(const RawProfile *raw, const uint32_t *stacks, Profile *profile);
