// The metrics of wall time, whose samples are stretches of time.
#pragma once

#include "replay/raw.h"

void wall_values_see_metric(RawProfile *raw, Profile *profile, uint32_t metric);

// Adds the part that lies in the window. `end` counts from the start of the recording.
MUST_CHECK Error *wall_values_add_stretch(RawProfile *raw, RawSampleKey key, uint64_t end,
                                          uint64_t duration);

// Once the profile has its values: marks the idle threads, and notes what was lost.
MUST_CHECK Error *wall_values_finish(const RawProfile *raw, Profile *profile);
