// Turns the sums of traced calls into the metrics `time` and `calls`.
#pragma once

#include "replay/raw.h"

// `stacks` maps the raw ones to the profile's. The histograms move to the profile.
MUST_CHECK Error *add_call_values(RawProfile *raw, const uint32_t *stacks, Profile *profile);
