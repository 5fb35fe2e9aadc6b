#include "formats/import/perf_events.h"

#include "formats/import/gperftools.h"
#include "formats/import/lines.h"
#include "profile/calls.h"
#include "profile/syscalls.h"

enum { WEIGHT, SAMPLES };

typedef struct PerfEvent {
    Bytes name;
    bool has_period;
    uint64_t period; // 0 once it has varied
    int64_t total;
    uint32_t metric;
} PerfEvent;

void perf_events_free(PerfEvents *events)
{
    vector_free(&events->events);
    table_free(&events->sums);
    table_free(&events->timed.sums);
}

static Error *find_event(PerfEvents *events, const PerfHeading *heading, uint32_t *id)
{
    for (*id = 0; *id < events->events.count; ++*id)
        if (bytes_equal(events->events.items[*id].name, heading->event))
            return NULL;
    if (*id && !(heading->event.size && events->events.items->name.size))
        return error_new("only some samples name their event, so the text is cut short or mixed; "
                         "run 'perf script' again");
    if (*id + 1 == IMPORT_MOST_METRICS)
        return error_new("there are more than %d events, which is the limit; record fewer",
                         IMPORT_MOST_METRICS - 1);
    return vector_push(&events->events,
                       (PerfEvent){heading->event, heading->has_period, heading->period});
}

Error *perf_events_add(PerfEvents *events, const PerfHeading *heading, Sample sample)
{
    const ImportOptions *options = events->import->options;
    Recording *recording = &events->import->profile->recording;
    if (!events->events.count) {
        events->first_time = heading->time;
        timed_values_start(&events->timed, options->times, options->time.from);
    }
    TimedKey key = {0, sample.stack, sample.thread};
    TRY(find_event(events, heading, &key.detail));
    PerfEvent *event = &events->events.items[key.detail];
    if (event->has_period != heading->has_period)
        return error_new("only some samples of this event have a period, so they cannot be added "
                         "up; print them all with the same fields");
    uint64_t weight = heading->has_period ? heading->period : 1;
    if (__builtin_add_overflow(event->total, weight, &event->total))
        return error_new("the periods add up to more than the limit of 2^63; split the file");
    if (event->period != weight)
        event->period = 0;

    uint64_t time = heading->time - SMALLER(heading->time, events->first_time);
    events->early_count += heading->time < events->first_time;
    events->lacks_times |= !heading->has_time;
    recording->duration_ns = LARGER(recording->duration_ns, time);
    recording->samples++;
    if (time < options->time.from || (options->time.to && time >= options->time.to))
        return NULL;
    TimedSum *sum;
    TRY(table_put(&events->sums, &key, &sum));
    sum->figures[WEIGHT] += (int64_t)weight;
    sum->figures[SAMPLES]++;
    key.time = time;
    return timed_values_add(&events->timed, (TimedSum){key, {(int64_t)weight, 1}});
}

static bool is_clock(const PerfEvent *event)
{
    return bytes_start_with(event->name, "cpu-clock") ||
           bytes_start_with(event->name, "task-clock");
}

// As dprof's own recording would call it: "cpu" for a clock, and "cycles" for "cycles:ppp".
static Bytes short_name(const PerfEvent *event)
{
    if (is_clock(event) && event->has_period)
        return (Bytes){(const uint8_t *)"cpu", strlen("cpu")};
    size_t end = event->name.size;
    while (end && strchr("ukhIGHpPSDWe", event->name.data[end - 1]))
        end--;
    return end > 1 && event->name.data[end - 1] == ':' ? bytes_before(event->name, end - 1)
                                                       : event->name;
}

// The text has no units, but dprof exports its metrics as events of the same names.
static Unit unit_of(const PerfEvent *event, const char *name)
{
    if (!event->has_period)
        return UNIT_COUNT;
    const char *const times[] = {WALL_METRIC, OFF_CPU_METRIC, TIME_METRIC,
                                 SYSCALL_METRICS[SYSCALL_TIME]};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (strcmp(name, times[i]) == 0)
            return UNIT_NANOSECONDS;
    HeapMetric heap = heap_metric_named(name);
    if (heap)
        return HEAP_METRICS[heap].unit;
    if (strcmp(name, GROWTH_BYTES_METRIC) == 0)
        return UNIT_BYTES;
    return is_clock(event) ? UNIT_NANOSECONDS : UNIT_COUNT;
}

static Error *add_metric(PerfEvents *events, PerfEvent *event)
{
    Import *import = events->import;
    Bytes name = short_name(event);
    VECTOR_EACH (other, &events->events)
        if (other != event && bytes_equal(short_name(other), short_name(event)))
            name = event->name;
    StringId text;
    TRY(import_add_text(import, name, &text));
    size_t known = import->profile->metrics.count;
    const char *metric = text ? profile_text(import->profile, text) : "period";
    TRY(import_add_metric(import, metric, unit_of(event, metric), &event->metric));
    if (event->metric < known)
        return error_new("%s has an event %s, whose name is taken; give it another", import->name,
                         word_quote(name).text);
    import->profile->metrics.items[event->metric].period = event->period;
    return NULL;
}

// The one that measures time, if any does.
static uint32_t main_event(const PerfEvents *events)
{
    for (uint32_t i = 0; i < events->events.count; i++)
        if (is_clock(&events->events.items[i]) ||
            bytes_start_with(events->events.items[i].name, "cycles"))
            return i;
    return 0;
}

static Error *add_timelines(PerfEvents *events, uint32_t main, uint32_t samples)
{
    Profile *profile = events->import->profile;
    timed_values_sort(&events->timed);
    profile->time_step = events->timed.step;
    VECTOR_EACH (metric, &profile->metrics)
        metric->timing = TIMING_MOMENTS;
    VECTOR_EACH (sum, &events->timed.sums) {
        TimedKey key = sum->key;
        Sample sample = {key.stack, key.thread};
        uint32_t metric = events->events.items[key.detail].metric;
        TRY(profile_add_timed_value(profile, metric, sample, key.time, sum->figures[WEIGHT]));
        if (key.detail == main && metric != samples)
            TRY(profile_add_timed_value(profile, samples, sample, key.time, sum->figures[SAMPLES]));
    }
    return NULL;
}

Error *perf_events_finish(PerfEvents *events)
{
    Import *import = events->import;
    Profile *profile = import->profile;
    if (!events->events.count)
        return error_new("%s holds no samples; record for longer", import->name);
    uint32_t main = main_event(events), samples;
    PerfEvent *first = &events->events.items[main];
    // A clock with no period tells only the number of samples.
    // dprof exports that number as an event.
    bool has_own_metric = (first->has_period || (first->name.size && !is_clock(first))) &&
                          !bytes_are(short_name(first), SAMPLES_METRIC);
    if (has_own_metric)
        TRY(add_metric(events, first));
    TRY(import_add_metric(import, SAMPLES_METRIC, UNIT_COUNT, &samples));
    if (!has_own_metric)
        first->metric = samples;
    VECTOR_EACH (event, &events->events)
        if (event != first)
            TRY(add_metric(events, event));

    VECTOR_EACH (sum, &events->sums) {
        Sample sample = {sum->key.stack, sum->key.thread};
        uint32_t metric = events->events.items[sum->key.detail].metric;
        TRY(profile_add_value(profile, sample, metric, sum->figures[WEIGHT]));
        profile->metrics.items[metric].sample_count +=
            (uint64_t)sum->figures[metric == samples ? WEIGHT : SAMPLES];
        if (sum->key.detail == main && has_own_metric)
            TRY(profile_add_value(profile, sample, samples, sum->figures[SAMPLES]));
    }
    profile->metrics.items[samples].sample_count =
        profile->metrics.items[first->metric].sample_count;
    VECTOR_EACH (metric, &profile->metrics)
        if (metric->heap) // dprof exports a sum for each stack
            metric->sample_count = 0;
    import_describe_heap(import, 0);
    import->has_times = !events->lacks_times;
    if (import->has_times && events->early_count)
        TRY(profile_add_note(profile,
                             "the text is out of order, so time 0 is given to %s sample%s from "
                             "before its first",
                             units_count((int64_t)events->early_count).text,
                             units_plural(events->early_count)));
    TimeRange range = import->options->time;
    profile->stretch = (Stretch){{range.from != 0, range.from}, {range.to != 0, range.to}};
    return import->has_times && events->timed.detail ? add_timelines(events, main, samples) : NULL;
}
