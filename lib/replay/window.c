#include "replay/window.h"

#include "base/clock_time.h"

enum { MOST_LABELS_LISTED = 20 };

Window window_of_times(TimeRange times)
{
    return (Window){{times.from != 0, .time = times.from}, {times.to != 0, .time = times.to}};
}

Window window_of_clock(TimeRange clock, uint64_t start)
{
    Window window =
        window_of_times((TimeRange){LARGER(clock.from, start) - start, clock.to - start});
    window.clock = clock;
    return window;
}

TimeRange window_on_clock(const Window *window, TimeRange recorded)
{
    uint64_t length = recorded.to - recorded.from;
    return (TimeRange){recorded.from + SMALLER(window->from.time, length),
                       recorded.from +
                           (window->to.is_set ? SMALLER(window->to.time, length) : length)};
}

bool window_is_by_clock(const ReplayOptions *options)
{
    return options->clock.to ||
           (options->moments.range && clock_time_is_meant(options->moments.range));
}

Error *window_find_clock(const ReplayOptions *options, TimeRange recorded, TimeRange *clock)
{
    *clock = options->clock;
    return clock->to ? NULL : clock_parse_range(options->moments.range, recorded, clock);
}

Error *window_explain_miss(const char *path, TimeRange clock, TimeRange recorded)
{
    bool is_gap = clock.to > recorded.from && clock.from < recorded.to;
    return error_new("%s has nothing from %s; choose a time within %s%s", path,
                     clock_range_text(clock).text, clock_range_text(recorded).text,
                     is_gap ? " at which an agent ran" : "");
}

static Error *find_clock_window(const Profile *survey, const ReplayOptions *options, Window *window)
{
    TimeRange clock, recorded = recording_on_clock(&survey->recording);
    TRY(window_find_clock(options, recorded, &clock));
    if (clock.to <= recorded.from || clock.from >= recorded.to)
        return window_explain_miss(profile_text(survey, survey->recording.path), clock, recorded);
    *window = window_of_clock(clock, recorded.from);
    return NULL;
}

static Error *find_clock_edge(const Profile *survey, const char *text, Strings *strings, Edge *edge)
{
    TimeRange recorded = recording_on_clock(&survey->recording);
    uint64_t moment;
    TRY(clock_parse_moment(text, recorded, &moment));
    if (moment < recorded.from || moment > recorded.to)
        return error_new("%s has no moment '%s'; choose one within %s",
                         profile_text(survey, survey->recording.path), text,
                         clock_range_text(recorded).text);
    *edge = (Edge){.is_set = true, .time = moment - recorded.from};
    return strings_add(strings, clock_moment_text(moment).text, &edge->name);
}

// The `wanted` use of the label, from 1, or for 0 the last. *uses counts them all.
static const Snapshot *find_use(const Profile *survey, const char *label, size_t length,
                                uint64_t wanted, uint64_t *uses)
{
    const Snapshot *found = NULL;
    *uses = 0;
    VECTOR_EACH (snapshot, &survey->snapshots) {
        const char *text = profile_text(survey, snapshot->label);
        if (strncmp(text, label, length) == 0 && !text[length] && (++*uses == wanted || !wanted))
            found = snapshot;
    }
    return found;
}

static Error *find_snapshot(const Profile *survey, const char *text, const Snapshot **found)
{
    uint64_t uses, wanted;
    *found = find_use(survey, text, strlen(text), 0, &uses);
    const char *sign = strrchr(text, '#');
    if (*found || !sign)
        return NULL;
    Error *no_number = units_parse_whole(sign + 1, 1, UINT32_MAX, &wanted);
    if (no_number)
        return error_tolerate(no_number);
    int length = (int)(sign - text);
    *found = find_use(survey, text, (size_t)length, wanted, &uses);
    if (*found || !uses)
        return NULL;
    return error_new("%s has only %s snapshot%s labelled '%.*s'; 'dprof info' lists them",
                     profile_text(survey, survey->recording.path), units_count((int64_t)uses).text,
                     units_plural(uses), length, text);
}

static Error *explain_unknown(const Profile *survey, const char *text)
{
    const char *path = profile_text(survey, survey->recording.path);
    if (!survey->snapshots.count)
        return error_new("'%s' is not a time, and %s has no snapshots; write a time like 1.5s, or "
                         "label moments with 'dprof snapshot' while recording",
                         text, path);
    AUTO_TABLE TABLE(StringId) labels = {0};
    uint32_t id;
    VECTOR_EACH (snapshot, &survey->snapshots)
        TRY(table_intern(&labels, &snapshot->label, &id));
    SCOPED(buffer_free) Buffer list = {0};
    for (size_t i = 0; i < SMALLER(labels.count, MOST_LABELS_LISTED); i++)
        buffer_put_format(&list, "%s'%.80s'", i ? ", " : "", profile_text(survey, labels.items[i]));
    return error_new(
        "'%s' is neither a time nor a label in %s; it has %s%s", text, path, buffer_text(&list),
        labels.count > MOST_LABELS_LISTED ? " and more, which 'dprof info' lists" : "");
}

static Error *find_peak(const Profile *survey, Strings *strings, Edge *edge)
{
    const Heap *heap = &survey->heap;
    if (!heap->is_recorded)
        return error_new(NO_HEAP_MESSAGE, profile_text(survey, survey->recording.path));
    *edge = (Edge){true, true, heap->peak_time, heap->peak_changes};
    return strings_add(strings, "the peak", &edge->name);
}

static Error *find_edge(const Profile *survey, const char *text, Strings *strings, Edge *edge)
{
    const Snapshot *snapshot;
    TRY(find_snapshot(survey, text, &snapshot));
    if (snapshot) {
        *edge = (Edge){true, true, snapshot->time, snapshot->heap_changes};
        return strings_add_format(strings, &edge->name, "'%s'", text);
    }
    if (strcmp(text, "peak") == 0)
        return find_peak(survey, strings, edge);
    if (clock_time_is_meant(text))
        return find_clock_edge(survey, text, strings, edge);
    *edge = (Edge){.is_set = true};
    Error *no_time = units_parse_duration(text, &edge->time);
    if (!no_time)
        return NULL;
    TRY(error_tolerate(no_time));
    return explain_unknown(survey, text);
}

// What is live at a time includes what happened at that very time.
static Error *find_moment(const Profile *survey, const char *text, Strings *strings, Edge *edge)
{
    if (!text)
        return NULL;
    TRY(find_edge(survey, text, strings, edge));
    edge->time += !edge->is_placed;
    return NULL;
}

static Error *find_ends(const Profile *survey, const char *range, const char *dash,
                        Strings *strings, Window *window)
{
    AUTO_FREE char *from = NULL;
    TRY(memory_format(&from, "%.*s", (int)(dash - range), range));
    *window = (Window){0};
    if (*from)
        TRY(find_edge(survey, from, strings, &window->from));
    return dash[1] ? find_edge(survey, dash + 1, strings, &window->to) : NULL;
}

// A label may itself hold a dash, so each is tried in turn.
static Error *find_range(const Profile *survey, const char *range, Strings *strings, Window *window)
{
    for (const char *dash = strchr(range, '-'); dash;) {
        Error *error = find_ends(survey, range, dash, strings, window);
        dash = strchr(dash + 1, '-');
        if (!error || !dash)
            return error;
        TRY(error_tolerate(error));
    }
    return NULL;
}

static bool is_later(const Edge *a, const Edge *b)
{
    if (!a->is_set || !b->is_set)
        return false;
    return a->is_placed && b->is_placed && a->heap_changes != b->heap_changes
               ? a->heap_changes > b->heap_changes
               : a->time > b->time;
}

Error *window_find(const Profile *survey, const ReplayOptions *options, Strings *strings,
                   Window *window)
{
    const MomentNames *names = &options->moments;
    *window = (Window){0};
    if (window_is_by_clock(options))
        return find_clock_window(survey, options, window);
    if (names->range)
        TRY(find_range(survey, names->range, strings, window));
    if (is_later(&window->from, &window->to))
        return error_new("'%s' does not end after it starts; put the earlier moment first",
                         names->range);
    TRY(find_moment(survey, names->at, strings, &window->to));
    TRY(find_moment(survey, names->since, strings, &window->since));
    if (is_later(&window->since, &window->to))
        return error_new("'%s' comes after '%s'; give the earlier one to --since", names->since,
                         names->at);
    return NULL;
}
