// Compares a profile with an earlier one, its base.
//
// The base's samples join the profile under threads of their own. So one filter selects from both,
// and every slice, call tree and total has a base cost beside its own.
#pragma once

#include "profile/slice.h"

enum { USUAL_TOLERANCE_PERCENT = 10 };

typedef struct {
    bool normalize;  // scale each metric of the base to the profile's total
    bool evens_gaps; // or else make up for what one of two times lacks more than the other
    double tolerance_percent, count_tolerance_percent;
} ComparisonOptions;

// Fails if the two have no metric in common.
MUST_CHECK Error *profile_add_base(Profile *profile, const Profile *base,
                                   const ComparisonOptions *options);

// For a base that is the same recording up to an earlier moment. Its values are added under the
// twins that the first gives for the profile's threads, and then the second makes them a base.
MUST_CHECK Error *profile_add_base_thread(Profile *profile, uint32_t *thread);
void profile_compare_since(Profile *profile, Moment since);

// Undoes that: each value becomes its change since then, which may be negative.
MUST_CHECK Error *profile_subtract_since(Profile *profile);

// As profile_compare_since, for a file that holds the values of two runs.
void profile_compare_within(Profile *profile);

// Whether two costs differ by more than two recordings of one program would.
//
// Sampling makes each cost uncertain, like a Poisson count of samples. The limit is so many
// standard deviations that chance alone exceeds it, in any function, in under 1 of 100
// comparisons. The tolerance is added to it, because no two runs are alike. A busy machine also
// slows all code at once: where most functions share one ratio (Metric.drift), a change must stand
// out from that ratio too. An exact heap has no sampling error, and one run no drift.
// Counts of calls have neither. Their times are uncertain only by the interrupts that fall in them.
bool change_is_significant(const Slice *slice, int64_t before, int64_t after);

// All that change_is_significant takes from a slice, for the page, which judges by itself.
typedef struct {
    double grain, base_grain; // what one sample stands for
    bool shares_samples;      // a later moment holds the very samples of an earlier one
    double turnover;          // but for at most this much, which was freed and allocated anew
    double deviations, tolerance, drift;
} NoiseRule;

NoiseRule change_noise_rule(const Slice *slice);

static inline int64_t change_of(int64_t before, int64_t after)
{
    return (int64_t)((uint64_t)after - (uint64_t)before);
}

static inline uint64_t change_size(int64_t before, int64_t after)
{
    return (uint64_t)LARGER(before, after) - (uint64_t)SMALLER(before, after);
}

// "+12.3 ms", or "0"; at most ten columns wide.
ShortText change_text(Unit unit, int64_t before, int64_t after);

// "+4.5%", "new" or "gone".
ShortText change_percent_text(int64_t before, int64_t after);
