// Finds the metric that was asked for, or the default, or says why the profile lacks it.
#include "base/buffer.h"
#include "profile/profile.h"

// The heap's metrics come before those of calls, which outrank them only if they were asked for.
static const char *default_metric(const Profile *profile)
{
    const Metric *best = NULL;
    VECTOR_EACH (metric, &profile->metrics)
        if (metric->name == profile->recording.default_metric &&
            (!profile->base.is_present || metric->in_base))
            return profile_text(profile, metric->name);
    if (profile->recording.format)
        return NULL;
    VECTOR_EACH (metric, &profile->metrics) {
        if (metric->is_wall && (!profile->base.is_present || metric->in_base))
            return WALL_METRIC;
        if (metric->is_of_syscalls && (!profile->base.is_present || metric->in_base))
            return SYSCALL_METRICS[SYSCALL_COUNT];
        if (profile->recording.samples || (profile->base.is_present && !metric->in_base))
            continue;
        if ((metric->calls == CALL_TIME && profile->calls.is_traced) ||
            (!best && (metric->heap == HEAP_ALLOC_BYTES || metric->calls)))
            best = metric;
    }
    return best ? profile_text(profile, best->name) : NULL;
}

// NULL unless an option of record gives that metric.
static Error *explain_unrecorded(const Profile *profile, const char *name)
{
    const char *path = profile_text(profile, profile->recording.path);
    if (heap_metric_named(name))
        return error_new(NO_HEAP_MESSAGE, profile->heap.is_recorded
                                              ? profile_text(profile, profile->base.path)
                                              : path);
    if (!profile->base.is_present &&
        (strcmp(name, WALL_METRIC) == 0 || strcmp(name, OFF_CPU_METRIC) == 0))
        return error_new("%s holds no wall time; record with --wall", path);
    if (!profile->base.is_present && strcmp(name, "cpu") == 0 && profile->calls.is_traced &&
        !profile->recording.samples)
        return error_new("%s holds calls and no CPU samples; record with -F 999 as well", path);
    for (size_t i = 0; i < SYSCALL_FIGURES && !profile->base.is_present; i++)
        if (strcmp(name, SYSCALL_METRICS[i]) == 0)
            return error_new("%s holds no system calls; record with --syscalls", path);
    bool is_of_calls = strcmp(name, TIME_METRIC) == 0 || strcmp(name, CALLS_METRIC) == 0;
    if (is_of_calls && !profile_call_metric(profile, CALL_COUNT))
        return error_new("%s holds no traced calls; record with --calls", path);
    if (strcmp(name, TIME_METRIC) == 0 && !profile_call_metric(profile, CALL_TIME))
        return error_new("the calls in %s were only counted; use --metric calls, or record "
                         "without --count-only",
                         path);
    return NULL;
}

Error *profile_find_metric(const Profile *profile, const char *name, uint32_t *id)
{
    name = name ? name : default_metric(profile);
    SCOPED(buffer_free) Buffer known = {0};
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        const Metric *metric = &profile->metrics.items[i];
        const char *candidate = profile_text(profile, metric->name);
        if (profile->base.is_present && !metric->in_base)
            continue;
        if (!name || strcmp(candidate, name) == 0) {
            *id = i;
            return NULL;
        }
        buffer_put_format(&known, "%s%s", buffer_size(&known) ? ", " : "", candidate);
    }
    const char *path = profile_text(profile, profile->recording.path);
    if (!name || !buffer_size(&known))
        return error_new("%s holds no measurements; record again", path);
    if (!profile->recording.format && !profile->base.is_imported)
        TRY(explain_unrecorded(profile, name));
    if (profile->base.is_present && !profile->base.since.is_set)
        return error_new("%s and %s do not both have a metric '%s'; they share %s",
                         profile_text(profile, profile->base.path), path, name,
                         buffer_text(&known));
    return error_new("%s has no metric '%s'; it has %s", path, name, buffer_text(&known));
}
