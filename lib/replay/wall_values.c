#include "replay/wall_values.h"

#include "profile/waits.h"

void wall_values_see_metric(RawProfile *raw, Profile *profile, uint32_t metric)
{
    const char *name = profile_text(profile, profile->metrics.items[metric].name);
    bool is_whole = strcmp(name, TRACE_WALL_METRIC) == 0;
    raw->has_wall |= is_whole;
    raw->wall_metric = is_whole ? metric : raw->wall_metric;
    profile->metrics.items[metric].is_wall =
        is_whole || (raw->has_wall && strcmp(name, TRACE_OFF_CPU_METRIC) == 0);
}

static Error *add_to_metric(RawProfile *raw, RawSampleKey key, uint64_t start, uint64_t end)
{
    TRY(raw_add_sample(raw, key, end - start));
    TimedKey timed = {end, key.stack, key.thread, TIMED_SAMPLES, key.metric};
    return key.is_base ? NULL : timed_values_add_stretch(&raw->timed, timed, start);
}

static Error *add_part(RawProfile *raw, RawSampleKey key, uint64_t start, uint64_t end)
{
    if (end <= start)
        return NULL;
    TRY(add_to_metric(raw, key, start, end));
    if (key.metric == raw->wall_metric)
        return NULL;
    key.metric = raw->wall_metric;
    return add_to_metric(raw, key, start, end);
}

Error *wall_values_add_stretch(RawProfile *raw, RawSampleKey key, uint64_t end, uint64_t duration)
{
    const Window *window = &raw->window;
    uint64_t start = LARGER(end - SMALLER(end, duration), window->from.time);
    end = window->to.is_set ? SMALLER(end, window->to.time) : end;
    TRY(add_part(raw, key, start, end));
    key.is_base = true;
    return add_part(raw, key, start, SMALLER(end, window->since.time));
}

Error *wall_values_finish(const RawProfile *raw, Profile *profile)
{
    if (raw->lost_switches)
        TRY(profile_add_note(profile, TRACE_LOST_SWITCHES_NOTE,
                             units_count((int64_t)raw->lost_switches).text));
    return raw->has_wall ? waits_mark_idle_threads(profile) : NULL;
}
