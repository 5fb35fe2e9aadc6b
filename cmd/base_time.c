#include "cmd/base_time.h"

#include "cmd/command.h"

static const char EARLIER[] = "-earlier";

Error *base_time_parse(const Option *option, const char *text, void *field)
{
    BaseTime *time = field;
    *time = (BaseTime){text, strcmp(text, "previous") == 0};
    if (time->is_previous)
        return NULL;
    const char *dash = strrchr(text, '-');
    if (!dash || strcmp(dash, EARLIER) != 0)
        return moments_parse_range(text, &(TimeRange){0}, &(const char *){NULL});
    AUTO_FREE char *amount = NULL;
    TRY(memory_format(&amount, "%.*s", (int)(dash - text), text));
    return option_duration(option, amount, &time->earlier);
}

static TimeRange stretch_on_clock(const Profile *profile)
{
    const Stretch *stretch = &profile->stretch;
    TimeRange whole = recording_on_clock(&profile->recording);
    if (stretch->clock.to)
        return stretch->clock;
    return (TimeRange){whole.from + stretch->from.time,
                       stretch->to.is_set ? whole.from + stretch->to.time : whole.to};
}

Error *base_time_apply(const BaseTime *time, const Profile *later, ReplayOptions *options)
{
    if (!time->text)
        return NULL;
    bool has_range = options->time.from || options->time.to || options->moments.range;
    options->time = options->clock = (TimeRange){0};
    options->moments = (MomentNames){0};
    if (!time->is_previous && !time->earlier)
        return moments_parse_range(time->text, &options->time, &options->moments.range);
    if (!has_range && time->is_previous)
        return error_with_code(ERROR_USAGE, "nothing is previous to the whole recording; choose a "
                                            "stretch, as with --time last-1h");
    TimeRange clock = stretch_on_clock(later);
    uint64_t shift = time->is_previous ? clock.to - clock.from : time->earlier;
    if (!later->recording.start_unix_ns || shift >= clock.from)
        return error_new("'%s' is no time by the clock here; give --base-time a range of its own",
                         time->text);
    options->clock = (TimeRange){clock.from - shift, clock.to - shift};
    return NULL;
}
