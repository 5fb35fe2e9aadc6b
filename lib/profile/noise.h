// How far two recordings of one program differ by chance. change_is_significant judges by these.
#pragma once

#include "profile/comparison.h"

// Sets metric->drift, once the metric has the base's values too.
MUST_CHECK Error *noise_measure_drift(const Profile *profile, Metric *metric,
                                      double tolerance_percent);

// For Base.deviations, once the profile has the base's functions too.
double noise_deviations(const Profile *profile);

// After profile_compare_since. Two moments share the samples of all that stayed live. This bounds
// how many were replaced by others, and keeps that in the live metrics' base_sample_count.
MUST_CHECK Error *noise_measure_turnover(Profile *profile);
