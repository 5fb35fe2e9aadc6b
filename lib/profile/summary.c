#include "profile/summary.h"

#include "profile/comparison.h"

static void summarize_change(const Slice *slice, Buffer *line)
{
    Unit unit = slice->metric->unit;
    int64_t before = slice_base_total(slice), after = slice_total(slice);
    bool is_selected = before != slice->unfiltered_base || after != slice->unfiltered_total;
    buffer_put_format(line, "%s before%s, %s after", units_format(unit, before).text,
                      slice->profile->base.is_normalized ? " (normalized)" : "",
                      units_format(unit, after).text);
    if (before != after)
        buffer_put_format(line, ": %s%s", change_percent_text(before, after).text,
                          change_is_significant(slice, before, after) ? "" : ", within noise");
    if (is_selected)
        buffer_put_text(line, ", in the selection");
}

void slice_summarize(const Slice *slice, Buffer *line)
{
    buffer_put_format(line, "%s: ", profile_text(slice->profile, slice->metric->name));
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
    uint64_t samples = slice->metric->sample_count;
    if (samples && (int64_t)samples != slice->unfiltered_total)
        buffer_put_format(line, " in %s sample%s", units_count((int64_t)samples).text,
                          units_plural(samples));
}

const char *profile_title(const Profile *profile)
{
    const Recording *recording = &profile->recording;
    return profile_text(profile, recording->command ? recording->command : recording->path);
}
