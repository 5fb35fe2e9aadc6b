#include "profile/noise.h"

#include <math.h>

static const double FALSE_ALARM_RATE = 0.01;

// Timed calls are taken to be as uncertain as samples of this many ns: about one interrupt.
static const double TIME_GRAIN = 10000;

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

// The median ratio among the functions with enough samples, where enough of those agree. More
// than a few tolerances is no longer the machine's doing.
Error *noise_measure_drift(const Profile *profile, Metric *metric, double tolerance_percent)
{
    enum { LEAST_SAMPLES = 20, LEAST_FUNCTIONS = 5, MOST_TOLERANCES = 5 };
    static const double WIDEST_AGREEMENT = 1.6; // from the lower quartile to the upper
    metric->drift = 1;
    if (metric->heap || metric->is_wall ||
        metric->calls == CALL_COUNT) // which do not follow the machine's pace
        return NULL;
    AUTO_FREE double(*selves)[2] = NULL; // by function: now, and in the base
    TRY(ALLOCATE(&selves, profile->functions.count));
    double whole = 0;
    for (uint32_t i = 0; i < metric->values.count; i++) {
        uint32_t frame = profile->stacks.items[profile->samples.items[i].stack].frame;
        if (frame != NO_ID)
            selves[profile->frames.items[frame].function][sample_is_of_base(profile, i)] +=
                (double)metric->values.items[i];
        whole += (double)metric->values.items[i];
    }
    double least =
        LEAST_SAMPLES * whole / (double)LARGER(metric->sample_count + metric->base_sample_count, 1);
    if (metric->calls)
        least = LEAST_SAMPLES * TIME_GRAIN;
    AUTO_VECTOR VECTOR(double) ratios = {0};
    for (size_t i = 0; i < profile->functions.count; i++)
        if (selves[i][0] > 0 && selves[i][1] > 0 && selves[i][0] + selves[i][1] >= least)
            TRY(vector_push(&ratios, selves[i][0] / selves[i][1]));
    vector_sort(&ratios, ascending);
    double most = 1 + MOST_TOLERANCES * tolerance_percent / 100;
    metric->drift =
        ratios.count < LEAST_FUNCTIONS || ratios.items[ratios.count * 3 / 4] >
                                              WIDEST_AGREEMENT * ratios.items[ratios.count / 4]
            ? 1
            : fmax(1 / most, fmin(ratios.items[ratios.count / 2], most));
    return NULL;
}

Error *noise_measure_turnover(Profile *profile)
{
    AUTO_FREE struct {
        double after, growth, allocated;
    } *stacks = NULL;
    TRY(ALLOCATE(&stacks, profile->stacks.count));
    double grain = 0;
    VECTOR_EACH (metric, &profile->metrics) {
        if (metric->heap != HEAP_LIVE_BYTES && metric->heap != HEAP_ALLOC_BYTES)
            continue;
        grain = metric->grain;
        for (uint32_t i = 0; i < metric->values.count; i++) {
            typeof(stacks) stack = &stacks[profile->samples.items[i].stack];
            double value = (double)metric->values.items[i];
            double change = sample_is_of_base(profile, i) ? -value : value;
            *(metric->heap == HEAP_LIVE_BYTES ? &stack->growth : &stack->allocated) += change;
            stack->after += metric->heap == HEAP_LIVE_BYTES ? fmax(change, 0) : 0;
        }
    }
    double gained = 0, freed = 0;
    for (size_t i = 0; i < profile->stacks.count; i++) {
        double most_new = fmax(fmin(stacks[i].after, stacks[i].allocated), stacks[i].growth);
        gained += most_new;
        freed += most_new - stacks[i].growth;
    }
    double samples = grain > 0 ? fmax(ceil(fmin(gained, freed) / grain), 0) : 0;
    VECTOR_EACH (metric, &profile->metrics)
        if (HEAP_METRICS[metric->heap].bytes == HEAP_LIVE_BYTES)
            metric->base_sample_count = (uint64_t)fmin(samples, 0x1p62);
    return NULL;
}

// The number of standard deviations that a normal variable exceeds with this probability.
static double deviations_for(double probability)
{
    double low = 0, high = 16;
    while (high - low > 0.001)
        *(erfc((low + high) / 2 / M_SQRT2) > probability ? &low : &high) = (low + high) / 2;
    return high;
}

// Each function is judged twice, by self and by total, and so is the whole.
double noise_deviations(const Profile *profile)
{
    return deviations_for(FALSE_ALARM_RATE / (2 * (double)profile->functions.count + 1));
}

// What one sample stands for.
static double grain_of(const Slice *slice, bool of_base)
{
    const Metric *metric = slice->metric;
    if (metric->is_wall) // waits are measured, but time on the CPU is shared out by samples
        return (double)slice->profile->metrics.items->period;
    if (metric->heap && slice->profile->base.since.is_set && !HEAP_METRICS[metric->heap].is_level)
        return 0; // a sum can only grow, and grows only where something was allocated
    if (metric->heap)
        return of_base ? metric->base_grain : metric->grain;
    if (metric->calls)
        return metric->calls == CALL_TIME && !slice->profile->base.since.is_set ? TIME_GRAIN : 0;
    uint64_t samples = of_base ? metric->base_sample_count : metric->sample_count;
    int64_t whole = of_base ? slice->unfiltered_base : slice->unfiltered_total;
    return samples ? (double)whole / (double)samples : 0;
}

NoiseRule change_noise_rule(const Slice *slice)
{
    const Base *base = &slice->profile->base;
    const Metric *metric = slice->metric;
    double percent =
        metric->calls == CALL_COUNT ? base->count_tolerance_percent : base->tolerance_percent;
    return (NoiseRule){.grain = grain_of(slice, false),
                       .base_grain = grain_of(slice, true),
                       .shares_samples = base->since.is_set && metric->heap != HEAP_PEAK_BYTES,
                       .turnover =
                           metric->heap ? (double)metric->base_sample_count * metric->grain : 0,
                       .deviations = base->deviations,
                       .tolerance = percent / 100,
                       .drift = metric->drift};
}

// isSignificant of formats/web/page/data.js does the same.
bool change_is_significant(const Slice *slice, int64_t before, int64_t after)
{
    NoiseRule rule = change_noise_rule(slice);
    double replaced = fmin(rule.turnover, fabs((double)SMALLER(before, after)));
    double variance =
        rule.shares_samples
            ? ((double)change_size(before, after) + 2 * replaced) * fabs(rule.grain)
            : fabs((double)before * rule.base_grain) + fabs((double)after * rule.grain);
    double limit =
        rule.deviations * sqrt(variance) + rule.tolerance * (double)LARGER(before, after);
    double drifted = (double)before * rule.drift;
    return (double)after > fmax((double)before, drifted) + limit ||
           (double)after < fmin((double)before, drifted) - limit;
}
