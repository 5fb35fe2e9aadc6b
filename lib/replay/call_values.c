#include "replay/call_values.h"

#include "profile/comparison.h"

typedef struct {
    const RawCalls *raw;
    Profile *profile;
    uint32_t time, calls; // the metrics
} Adder;

static Error *add_metric(Profile *profile, const char *name, Unit unit, CallMetric kind,
                         uint32_t *id)
{
    TRY(profile_add_metric(profile, name, unit, id));
    profile->metrics.items[*id].calls = kind;
    return NULL;
}

static Error *add_path_values(const Adder *adder, const CallPath *path, uint32_t stack,
                              bool is_base)
{
    Profile *profile = adder->profile;
    Sample sample = {stack, path->thread};
    if (is_base)
        TRY(profile_add_base_thread(profile, &sample.thread));
    TRY(profile_add_value(profile, sample, adder->time, (int64_t)path->self));
    TRY(profile_add_value(profile, sample, adder->calls, (int64_t)path->calls));
    if (is_base || !path->timing.count)
        return NULL;
    return vector_push(
        &profile->calls.timed,
        (TimedStack){path->timing, table_find_id(&profile->samples, &sample), path->histogram});
}

static Error *add_paths(const Adder *adder, const CallPaths *paths, bool is_base)
{
    Profile *profile = adder->profile;
    AUTO_FREE uint32_t *stacks = NULL; // by path
    TRY(ALLOCATE(&stacks, paths->paths.count));
    for (size_t i = 0; i < paths->paths.count; i++) {
        const CallPath *path = &paths->paths.items[i];
        uint32_t frame;
        if (path->key.function == PATH_ROOT)
            continue;
        if (path->key.function == PATH_TRUNCATED)
            TRY(profile_add_marker(profile, TRUNCATED_NAME, &frame));
        else
            frame = adder->raw->functions.items[path->key.function].frame;
        TRY(profile_add_stack(profile, stacks[path->key.parent], frame, &stacks[i]));
        if (path->self || path->calls || path->timing.count)
            TRY(add_path_values(adder, path, stacks[i], is_base));
    }
    return NULL;
}

static Error *add_counts(const Adder *adder, const uint32_t *stacks)
{
    Profile *profile = adder->profile;
    VECTOR_EACH (count, &adder->raw->counts) {
        Sample sample = {.thread = count->key.thread};
        TRY(profile_add_stack(profile, stacks[count->key.stack],
                              adder->raw->functions.items[count->key.function].frame,
                              &sample.stack));
        if (count->key.is_base)
            TRY(profile_add_base_thread(profile, &sample.thread));
        TRY(profile_add_value(profile, sample, adder->calls, (int64_t)count->count));
    }
    return NULL;
}

static int last_active_first(const void *left, const void *right)
{
    const CallEnding *a = left, *b = right;
    return a->last_active != b->last_active ? COMPARE(b->last_active, a->last_active)
                                            : COMPARE(a->thread, b->thread);
}

static Error *add_endings(const RawCalls *raw, Profile *profile)
{
    if (!recording_signal(&profile->recording))
        return NULL;
    VECTOR_EACH (thread, &raw->sums.threads) {
        if (!thread->is_ending)
            continue;
        CallEnding ending = thread->ending;
        for (size_t i = 0; i < SMALLER(ending.depth, MOST_ENDING_CALLS); i++)
            ending.functions[i] =
                profile->frames.items[raw->functions.items[ending.functions[i]].frame].function;
        TRY(vector_push(&profile->calls.endings, ending));
    }
    vector_sort(&profile->calls.endings, last_active_first);
    return NULL;
}

Error *add_call_values(RawProfile *raw, const uint32_t *stacks, Profile *profile)
{
    RawCalls *calls = &raw->calls;
    Calls *facts = &profile->calls;
    facts->counts_only |= calls->has_counts && !calls->has_times; // as OCaml's are, unasked
    if (!facts->is_traced && !calls->has_times && !calls->has_counts)
        return NULL;
    Adder adder = {calls, profile};
    if (calls->has_times || (!facts->counts_only && !calls->has_counts))
        TRY(add_metric(profile, TIME_METRIC, UNIT_NANOSECONDS, CALL_TIME, &adder.time));
    TRY(add_metric(profile, CALLS_METRIC, UNIT_COUNT, CALL_COUNT, &adder.calls));
    TRY(add_paths(&adder, &calls->sums.paths, false));
    TRY(add_paths(&adder, &calls->base_sums.paths, true));
    TRY(add_counts(&adder, stacks));
    profile->calls.histograms = calls->sums.paths.histograms;
    calls->sums.paths.histograms = (Histograms){0};
    return add_endings(calls, profile);
}
