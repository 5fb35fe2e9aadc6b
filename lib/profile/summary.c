#include "profile/summary.h"

#include "profile/comparison.h"

ClockText moment_time_text(const Profile *profile, uint64_t time)
{
    if (profile->stretch.clock.to)
        return clock_moment_text(profile->recording.start_unix_ns + time);
    ClockText result;
    memcpy(result.text, units_format(UNIT_NANOSECONDS, (int64_t)time).text, sizeof(ShortText));
    return result;
}

// "'loaded'", "1.20 s" or "exit", as raw text.
static void moment_describe(const Profile *profile, Moment moment, Buffer *line)
{
    if (moment.name)
        buffer_put_text(line, profile_text(profile, moment.name));
    else if (moment.is_set || profile->stretch.clock.to)
        buffer_put_text(
            line,
            moment_time_text(profile, moment.is_set ? moment.time : profile->recording.duration_ns)
                .text);
    else
        buffer_put_text(line, profile->recording.has_ended ? "exit" : "the end");
}

void heap_describe_estimate(const Heap *heap, Buffer *line)
{
    if (heap->interval > 1)
        buffer_put_format(line, "estimated from one sample every %s",
                          units_format(UNIT_BYTES, (int64_t)heap->interval).text);
    else
        buffer_put_text(line, "partly estimated from samples");
}

static void put_moment(const Slice *slice, const char *word, Moment moment, Buffer *line)
{
    buffer_put_format(line, " %s ", word);
    moment_describe(slice->profile, moment, line);
}

static bool is_live(const Metric *metric)
{
    return HEAP_METRICS[metric->heap].bytes == HEAP_LIVE_BYTES;
}

static void put_stretch(const Slice *slice, Buffer *line)
{
    const Stretch *stretch = &slice->profile->stretch;
    if (slice->profile->recording.lacks_times)
        return;
    bool is_trace = !slice->profile->recording.format; // other files do not tell the heap's moment
    if (is_trace && is_live(slice->metric)) {
        put_moment(slice, "at", stretch->to, line);
    } else if (is_trace && slice->metric->heap == HEAP_PEAK_BYTES) {
        put_moment(slice, "at", (Moment){true, stretch->peak_time}, line);
    } else if (stretch->clock.to && !stretch->from.name && !stretch->to.name) {
        buffer_put_format(line, " from %s", clock_range_text(stretch->clock).text);
    } else {
        if (stretch->from.is_set)
            put_moment(slice, "from", stretch->from, line);
        if (stretch->to.is_set)
            put_moment(slice, stretch->from.is_set ? "to" : "up to", stretch->to, line);
    }
}

static void summarize_change(const Slice *slice, Buffer *line)
{
    const Profile *profile = slice->profile;
    Unit unit = slice->metric->unit;
    int64_t before = slice_base_total(slice), after = slice_total(slice);
    bool is_selected = before != slice->unfiltered_base || after != slice->unfiltered_total;
    if (profile->base.since.is_set) {
        const char *word = is_live(slice->metric) ? "at" : "by";
        buffer_put_text(line, units_format(unit, before).text);
        put_moment(slice, word, profile->base.since, line);
        buffer_put_format(line, ", %s", units_format(unit, after).text);
        put_moment(slice, word, profile->stretch.to, line);
    } else {
        buffer_put_format(line, "%s before%s, %s after", units_format(unit, before).text,
                          profile->base.is_normalized ? " (normalized)" : "",
                          units_format(unit, after).text);
    }
    if (before != after)
        buffer_put_format(line, ": %s%s",
                          profile->base.since.is_set ? change_text(unit, before, after).text
                                                     : change_percent_text(before, after).text,
                          change_is_significant(slice, before, after) ? "" : ", within noise");
    if (is_selected)
        buffer_put_text(line, ", in the selection");
}

void slice_summarize(const Slice *slice, Buffer *line)
{
    buffer_put_format(line, "%s: %s", profile_text(slice->profile, slice->metric->name),
                      slice->metric->is_estimated ? "about " : "");
    if (slice->profile->base.is_present) {
        summarize_change(slice, line);
        return;
    }
    Unit unit = slice->metric->unit;
    buffer_put_text(line, units_format(unit, slice_total(slice)).text);
    if (slice_total(slice) != slice->unfiltered_total)
        buffer_put_format(line, " selected, %.1f%% of %s",
                          units_percent(slice_total(slice), slice->unfiltered_total),
                          units_format(unit, slice->unfiltered_total).text);
    uint64_t samples = slice->metric->is_wall ? 0 : slice->metric->sample_count;
    if (samples && (int64_t)samples != slice->unfiltered_total)
        buffer_put_format(line, " in %s sample%s", units_count((int64_t)samples).text,
                          units_plural(samples));
    put_stretch(slice, line);
    if (slice->metric->is_estimated) {
        buffer_put_text(line, ", ");
        heap_describe_estimate(&slice->profile->heap, line);
    }
}

const char *profile_title(const Profile *profile)
{
    const Recording *recording = &profile->recording;
    return profile_text(profile, recording->command ? recording->command : recording->path);
}

void profile_name_side(const Profile *profile, bool is_base, Buffer *line)
{
    StringId path = is_base ? profile->base.path : profile->recording.path;
    TimeRange clock = is_base ? profile->base.clock : profile->stretch.clock;
    if (!clock.to)
        buffer_put_text(line, profile_text(profile, path));
    else if (profile->base.path == profile->recording.path)
        buffer_put_text(line, clock_range_text(clock).text);
    else
        buffer_put_format(line, "%s (%s)", profile_text(profile, path),
                          clock_range_text(clock).text);
}
