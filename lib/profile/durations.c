#include "profile/durations.h"

#include <math.h>

typedef struct {
    uint32_t group, histogram;
    CallTiming timing;
} Part;

typedef VECTOR(Part) Parts;

static int by_group(const void *left, const void *right)
{
    const Part *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->histogram, b->histogram);
}

static Error *select_parts(const Totals *totals, Parts *parts)
{
    const Slice *slice = totals->slice;
    const Profile *profile = slice->profile;
    AUTO_FREE uint32_t *group_of_function = NULL;
    AUTO_FREE uint32_t *group_of_sample = NULL;
    TRY(memory_allocate_ids(profile->functions.count, &group_of_function));
    TRY(memory_allocate_ids(profile->samples.count, &group_of_sample));
    for (uint32_t i = 0; i < totals->groups.count; i++)
        group_of_function[totals->groups.items[i].key.id] = i;
    VECTOR_EACH (sample, &slice->samples)
        if (slice_shows_leaf(slice, *sample))
            group_of_sample[sample->sample] =
                group_of_function[slice->nodes.items[sample->node].function];
    VECTOR_EACH (timed, &profile->calls.timed)
        if (group_of_sample[timed->sample] != NO_ID)
            TRY(vector_push(
                parts, (Part){group_of_sample[timed->sample], timed->histogram, timed->timing}));
    vector_sort(parts, by_group);
    return NULL;
}

// Where only some of a shared histogram's calls are selected, all of them stand in for those.
static bool merge(const Histogram *histogram, uint64_t selected, double *buckets)
{
    uint64_t all = 0;
    for (uint32_t i = 0; i < histogram->size; i++)
        all += histogram->counts[i];
    for (uint32_t i = 0; i < histogram->size; i++)
        buckets[histogram->first + i] +=
            (double)histogram->counts[i] * ((double)selected / (double)all);
    return selected == all;
}

// The shortest duration that so many percent of the calls do not exceed.
static int64_t quantile(const double *buckets, CallTiming timing, double percent)
{
    double rank = ceil((double)timing.count * percent / 100), seen = 0;
    if (rank <= 1 || rank >= (double)timing.count)
        return (int64_t)(rank <= 1 ? timing.least : timing.most);
    uint32_t bucket = 0;
    while ((seen += buckets[bucket]) < rank && bucket + 1 < HISTOGRAM_BUCKETS)
        bucket++;
    return (int64_t)SMALLER(LARGER(histogram_middle(bucket), timing.least), timing.most);
}

static void add_group(Totals *totals, const Part *part, const Part *end)
{
    const Histogram *histograms = totals->slice->profile->calls.histograms.items;
    Group *group = &totals->groups.items[part->group];
    double buckets[HISTOGRAM_BUCKETS] = {0};
    CallTiming all = {.least = UINT64_MAX};
    for (uint64_t selected = 0; part < end; part++) {
        all = (CallTiming){all.count + part->timing.count, all.sum + part->timing.sum,
                           SMALLER(all.least, part->timing.least),
                           LARGER(all.most, part->timing.most)};
        selected += part->timing.count;
        if (part + 1 < end && part[1].histogram == part->histogram)
            continue;
        totals->has_loose_quantiles |= !merge(&histograms[part->histogram], selected, buckets);
        selected = 0;
    }
    group->is_timed = true;
    group->durations[DURATION_MIN] = (int64_t)all.least;
    group->durations[DURATION_MEAN] = (int64_t)((all.sum + all.count / 2) / LARGER(all.count, 1));
    group->durations[DURATION_MEDIAN] = quantile(buckets, all, 50);
    group->durations[DURATION_P99] = quantile(buckets, all, 99);
    group->durations[DURATION_MAX] = (int64_t)all.most;
}

Error *totals_add_durations(Totals *totals)
{
    if (totals->grouping != BY_FUNCTION || !slice_has_call_times(totals->slice))
        return NULL;
    totals->has_durations = true;
    AUTO_VECTOR Parts parts = {0};
    TRY(select_parts(totals, &parts));
    for (size_t first = 0, end = 0; first < parts.count; first = end) {
        while (end < parts.count && parts.items[end].group == parts.items[first].group)
            end++;
        add_group(totals, parts.items + first, parts.items + end);
    }
    return NULL;
}
