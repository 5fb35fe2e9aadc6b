#include "cmd/input.h"

#include "cmd/any_input.h"
#include "cmd/command.h"
#include "cmd/progress.h"
#include "formats/import/download.h"
#include "formats/pprof/heap_types.h"
#include "formats/trace/format.h"
#include "object/fetch.h"
#include "profile/rule_reach.h"
#include "profile/task_roots.h"

static Error *note_empty_selection(Input *input, const InputOptions *options)
{
    if (slice_total(&input->slice) || slice_base_total(&input->slice))
        return NULL;
    const Recording *recording = &input->profile.recording;
    if (input->slice.unfiltered_total && filter_is_selective(&options->filter))
        return filter_explain_emptiness(&options->filter, &input->profile);
    if (recording->format && !options->replay.time.from && !options->replay.time.to)
        return profile_add_note(&input->profile, "the %s in this profile adds up to nothing",
                                profile_text(&input->profile, input->slice.metric->name));
    if (input->slice.metric->heap)
        return NULL; // notes.c explains these
    bool has_range = input->profile.stretch.from.is_set || input->profile.stretch.to.is_set;
    if (input->slice.metric->calls)
        return has_range ? profile_add_note_on(
                               &input->profile, TOPIC_CALLS,
                               "no call lies in that time, and the recording lasts %s",
                               units_format(UNIT_NANOSECONDS, (int64_t)recording->duration_ns).text)
                         : profile_add_note_on(
                               &input->profile, TOPIC_CALLS,
                               "no call was recorded; 'dprof info' shows what was traced");
    if (input->profile.stretch.clock.to)
        return profile_add_note_on(&input->profile, TOPIC_SAMPLES,
                                   "there are no samples of %s in that time",
                                   profile_text(&input->profile, input->slice.metric->name));
    if (has_range)
        return profile_add_note_on(
            &input->profile, TOPIC_SAMPLES,
            "no sample matches the selection: none lies in that time, and the "
            "recording lasts %s",
            units_format(UNIT_NANOSECONDS, (int64_t)recording->duration_ns).text);
    if (!recording->complete)
        return NULL; // which has its own note
    return profile_add_note_on(&input->profile, TOPIC_SAMPLES,
                               "there are no samples of %s; record a longer run, or raise -F",
                               profile_text(&input->profile, input->slice.metric->name));
}

static Error *check_moments(const InputOptions *options)
{
    const ReplayOptions *replay = &options->replay;
    const MomentNames *moments = &replay->moments;
    if ((moments->at || moments->since) && (replay->time.from || replay->time.to || moments->range))
        return error_with_code(ERROR_USAGE, "--time and --%s both choose a time; leave one out",
                               moments->at ? "at" : "since");
    if ((moments->at || moments->since) && options->base_time.text)
        return error_with_code(ERROR_USAGE,
                               "--base-time goes with --time, and not with --%s; leave one out",
                               moments->at ? "at" : "since");
    if (moments->since && (options->base_path || options->normalize || options->has_tolerance))
        return error_with_code(
            ERROR_USAGE,
            "--since compares within one trace; leave out --base, --normalize and --tolerance");
    return NULL;
}

static const char *path_of(const InputOptions *options)
{
    return options->path ? options->path : TRACE_DEFAULT_PATH;
}

static const char *base_path_of(const InputOptions *options)
{
    return options->base_path ? options->base_path : path_of(options);
}

static Error *check_comparison(const InputOptions *options)
{
    if (!input_has_base(options) && (options->normalize || options->has_tolerance))
        return error_with_code(
            ERROR_USAGE, "there is nothing to compare with; name the earlier trace with --base");
    if (input_has_base(options) && strcmp(base_path_of(options), "-") == 0 &&
        strcmp(path_of(options), "-") == 0)
        return error_with_code(ERROR_USAGE,
                               "standard input holds only one trace; name a file for the other");
    return NULL;
}

static Error *read_base(Profile *base, InputOptions *options, const ReplayOptions *replay,
                        const Profile *later)
{
    TRY(profile_init(base));
    ReplayOptions plain = *replay;
    plain.with_events = false;
    plain.times = TIMES_UNWANTED;
    plain.folder_span = options->base_span;
    TRY(base_time_apply(&options->base_time, later, &plain));
    TRY(any_input_read(base_path_of(options), &plain, base));
    options->base_span = base->recording.folder_span;
    return NULL;
}

static Error *add_base(Profile *profile, const Profile *base, const InputOptions *options)
{
    ComparisonOptions comparison = {options->normalize, options->base_time.text,
                                    options->has_tolerance ? options->tolerance_percent
                                                           : USUAL_TOLERANCE_PERCENT,
                                    options->tolerance_percent};
    return profile_add_base(profile, base, &comparison);
}

Error *input_read_with(Profile *profile, InputOptions *options, InputReader *read, void *context)
{
    TRY(check_moments(options));
    TRY(check_comparison(options));
    Fetcher **fetcher = &options->replay.search.fetcher;
    if (!*fetcher && !options->no_debuginfod)
        TRY(fetcher_create(fetcher));
    SCOPED(progress_end) Progress progress = {.is_eager = options->shows_progress_at_once};
    ReplayOptions replay = options->replay;
    replay.progress = options->hides_progress ? NULL : progress_show;
    replay.progress_context = &progress;
    object_survive_truncation();
    TRY(profile_init(profile));
    fetcher_watch(*fetcher, progress_show, &progress);
    Error *error = read(context, &replay, profile);
    fetcher_watch(*fetcher, NULL, NULL);
    TRY(error);
    return fetcher_failure(*fetcher) ? profile_add_note(profile, "%s", fetcher_failure(*fetcher))
                                     : NULL;
}

static bool has_inlined_frames(const Profile *profile)
{
    VECTOR_EACH (frame, &profile->frames)
        if (frame->inlined)
            return true;
    return false;
}

// Where another tool's file has no inlined functions, each on the other side would seem a change.
static Error *level_inlining(Profile *profile, const Profile *base, Filter *filter)
{
    const Profile *plain = has_inlined_frames(base) ? profile : base;
    if (filter->no_inline || !plain->recording.format ||
        has_inlined_frames(base) == has_inlined_frames(profile))
        return NULL;
    filter->no_inline = true;
    return profile_add_note(profile,
                            "%s has no inlined functions, so both sides go without, as with "
                            "--no-inline",
                            profile_text(plain, plain->recording.path));
}

static Error *read_traces(void *context, const ReplayOptions *replay, Profile *profile)
{
    InputOptions *options = context;
    SCOPED(profile_free) Profile base = {0};
    // A server answers with the present, so the earlier profile must be asked for first.
    bool is_base_first = options->base_path && download_is_meant(options->base_path);
    if (is_base_first)
        TRY(read_base(&base, options, replay, profile));
    TRY(any_input_read(path_of(options), replay, profile));
    options->replay.folder_span = profile->recording.folder_span;
    if (input_has_base(options) && !is_base_first)
        TRY(read_base(&base, options, replay, profile));
    if (input_has_base(options)) {
        TRY(level_inlining(profile, &base, &options->filter));
        TRY(add_base(profile, &base, options));
    }
    if (options->roots == ROOTS_NONE)
        return NULL;
    return profile_add_task_roots(profile, options->roots == ROOTS_THREAD ? BY_THREAD : BY_PROCESS);
}

Error *input_read(Profile *profile, InputOptions *options, InputDetail detail)
{
    options->replay.with_lines = detail != NAMES_ONLY || !options->filter.no_inline;
    options->replay.with_code = detail == NAMES_LINES_AND_CODE;
    return input_read_with(profile, options, read_traces, options);
}

// pprof's names for the heap's metrics stand for dprof's, unless a metric has kept such a name.
static const char *own_metric_name(const Profile *profile, const char *name)
{
    VECTOR_EACH (metric, &profile->metrics)
        if (strcmp(profile_text(profile, metric->name), name) == 0)
            return name;
    for (size_t i = 0; i < COUNT_OF(PPROF_HEAP_TYPES); i++)
        if (strcmp(PPROF_HEAP_TYPES[i].name, name) == 0)
            return HEAP_METRICS[PPROF_HEAP_TYPES[i].metric].name;
    return name;
}

static Error *check_names(const Profile *profile, const Filter *filter)
{
    VECTOR_EACH (rule, &filter->rules)
        TRY(error_recode(rule_check_name(rule, profile), ERROR_USAGE));
    return NULL;
}

static Error *explain_lateness(const Profile *profile, uint64_t time)
{
    const Recording *recording = &profile->recording;
    return error_new("%s has nothing at %s; choose a time within the %s that it lasts",
                     profile_text(profile, recording->path),
                     units_format(UNIT_NANOSECONDS, (int64_t)time).text,
                     units_format(UNIT_NANOSECONDS, (int64_t)recording->duration_ns).text);
}

static Error *check_moment(const Profile *profile, const char *text)
{
    if (!text)
        return NULL;
    VECTOR_EACH (snapshot, &profile->snapshots)
        if (strcmp(profile_text(profile, snapshot->label), text) == 0)
            return NULL;
    uint64_t time = 0, end = profile->recording.duration_ns;
    TRY(error_tolerate(units_parse_duration(text, &time)));
    // The end may be copied from where it is shown, rounded up.
    return time > end + end / 100 ? explain_lateness(profile, time) : NULL;
}

// Labels and times by the clock are checked as they are looked up, and so is a folder's range.
static Error *check_times(const Profile *profile, const ReplayOptions *replay)
{
    const Recording *recording = &profile->recording;
    if (!recording->duration_ns)
        return NULL;
    if (!recording->file_count && replay->time.from > recording->duration_ns)
        return explain_lateness(profile, replay->time.from);
    TRY(check_moment(profile, replay->moments.at));
    return check_moment(profile, replay->moments.since);
}

Error *input_check(const Profile *profile, const InputOptions *options, uint32_t *metric)
{
    const char *name = options->metric ? own_metric_name(profile, options->metric) : NULL;
    if (!name && (options->replay.moments.at || options->replay.moments.since))
        name = HEAP_METRICS[HEAP_LIVE_BYTES].name;
    if (options->filter.no_idle) // only wall time tells which threads are
        TRY(profile_find_metric(profile, WALL_METRIC, metric));
    TRY(profile_find_metric(profile, name, metric));
    TRY(check_names(profile, &options->filter));
    return check_times(profile, &options->replay);
}

Error *input_load(Input *input, InputOptions *options, InputDetail detail)
{
    Profile *profile = &input->profile;
    TRY(input_read(profile, options, detail));
    uint32_t metric;
    TRY(input_check(profile, options, &metric));
    TRY(slice_build(&input->slice, profile, &options->filter, metric));
    return note_empty_selection(input, options);
}

void input_free(Input *input)
{
    slice_free(&input->slice);
    profile_free(&input->profile);
}
