#include "formats/web/facts.h"

#include "base/clock_time.h"
#include "base/json.h"
#include "base/text.h"
#include "profile/summary.h"

// An imported profile lacks most of them.
static void put_fact(Buffer *json, const char *name, const char *value)
{
    if (!*value)
        return;
    json_put_literal(json, NULL, "[");
    json_put_text(json, NULL, name);
    json_put_text(json, NULL, value);
    buffer_put_text(json, "]");
}

static void put_amount(Buffer *json, const char *name, Unit unit, uint64_t value)
{
    if (value)
        put_fact(json, name, units_format(unit, (int64_t)value).text);
}

static void put_recording(Buffer *json, const Profile *profile)
{
    const Recording *recording = &profile->recording;
    json_put_literal(json, "facts", "[");
    put_fact(json, "file", profile_text(profile, recording->path));
    put_fact(json, "command", profile_text(profile, recording->command));
    time_t seconds = (time_t)(recording->start_unix_ns / NS_PER_SECOND);
    struct tm parts;
    ShortText start;
    if (seconds && gmtime_r(&seconds, &parts) &&
        strftime(start.text, sizeof start.text, "%F %T UTC", &parts))
        put_fact(json, "recorded", start.text);
    put_amount(json, "duration", UNIT_NANOSECONDS, recording->duration_ns);
    if (profile->stretch.clock.to)
        put_fact(json, "shown", clock_range_text(profile->stretch.clock).text);
    put_amount(json, "traces", UNIT_COUNT, recording->file_count);
    put_amount(json, "paused", UNIT_NANOSECONDS, recording->paused_ns);
    put_fact(json, "machine", profile_text(profile, recording->host));
    put_fact(json, "kernel", profile_text(profile, recording->kernel));
    put_fact(json, "architecture", profile_text(profile, recording->architecture));
    if (recording->exited)
        put_fact(json, "exit status", units_count(recording->exit_status).text);
    put_amount(json, "peak memory", UNIT_BYTES, recording->peak_rss);
    put_amount(json, "samples", UNIT_COUNT, recording->samples);
    put_amount(json, "lost", UNIT_COUNT, recording->lost);
    put_amount(json, "truncated", UNIT_COUNT, recording->truncated);
    buffer_put_text(json, "]");
}

static void put_option(Buffer *json, const char *name, const char *value)
{
    SCOPED(buffer_free) Buffer option = {0};
    buffer_put_format(&option, value ? "--%s " : "--%s", name);
    if (value)
        text_quote_for_shell(&option, value);
    json_put_text(json, NULL, buffer_text(&option));
    json->failed |= option.failed;
}

static void put_id_options(Buffer *json, const char *name, const IdVector *ids)
{
    VECTOR_EACH (id, ids) {
        json_put_key(json, NULL);
        buffer_put_format(json, "\"--%s %u\"", name, *id);
    }
}

static void put_selection(Buffer *json, const Filter *filter)
{
    static const char *const actions[] = {
        [RULE_FOCUS] = "focus", [RULE_IGNORE] = "ignore", [RULE_HIDE] = "hide"};
    json_put_literal(json, "selection", "[");
    VECTOR_EACH (rule, &filter->rules)
        put_option(json, actions[rule->action], rule->text ? rule->text : rule->function.signature);
    put_id_options(json, "pid", &filter->pids);
    put_id_options(json, "tid", &filter->tids);
    VECTOR_EACH (comm, &filter->comms)
        put_option(json, "comm", *comm);
    if (filter->no_idle)
        put_option(json, "no-idle", NULL);
    if (filter->no_inline)
        put_option(json, "no-inline", NULL);
    if (filter->fold_recursion)
        put_option(json, "fold-recursion", NULL);
    buffer_put_text(json, "]");
}

static void put_base(Buffer *json, const Profile *profile)
{
    json_put_literal(json, "base", profile->base.is_present ? "{" : "null");
    if (!profile->base.is_present)
        return;
    SCOPED(buffer_free) Buffer name = {0};
    profile_name_side(profile, true, &name);
    json_put_text(json, "path", buffer_text(&name));
    json->failed |= name.failed;
    json_put_boolean(json, "isNormalized", profile->base.is_normalized);
    buffer_put_text(json, "}");
}

static uint64_t end_of_stretch(const Profile *profile)
{
    const Stretch *stretch = &profile->stretch;
    uint64_t to = profile->recording.duration_ns;
    return LARGER(stretch->from.time, stretch->to.is_set ? SMALLER(stretch->to.time, to) : to);
}

uint64_t web_step_count(const Profile *profile)
{
    uint64_t from = profile->stretch.from.time, to = end_of_stretch(profile);
    uint64_t step = profile->time_step, last = to - (to > from);
    VECTOR_EACH (metric, &profile->metrics)
        if (metric->timeline.count)
            last = LARGER(last, vector_last(&metric->timeline)->time);
    return step ? (last - from) / step + 1 : 0;
}

static void put_times(Buffer *json, const Profile *profile)
{
    json_put_integer(json, "duration", (int64_t)profile->recording.duration_ns);
    json_put_integer(
        json, "clockStart",
        profile->stretch.clock.to ? (int64_t)(profile->recording.start_unix_ns / NS_PER_MS) : 0);
    json_put_integer(json, "from", (int64_t)profile->stretch.from.time);
    json_put_integer(json, "to", (int64_t)end_of_stretch(profile));
    json_put_integer(json, "step", (int64_t)profile->time_step);
    json_put_integer(json, "stepCount", (int64_t)web_step_count(profile));
}

static void put_threads(Buffer *json, const Profile *profile, const Filter *filter)
{
    json_put_literal(json, "threads", "[");
    VECTOR_EACH (thread, &profile->threads) {
        const Process *process = &profile->processes.items[thread->process];
        json_put_literal(json, NULL, "{");
        json_put_text(json, "name", profile_text(profile, thread->name));
        json_put_integer(json, "tid", (int64_t)thread->key.id);
        json_put_text(json, "process", profile_text(profile, process->name));
        json_put_integer(json, "pid", (int64_t)process->key.id);
        json_put_boolean(json, "inBase", thread->in_base);
        json_put_boolean(json, "isIdle", thread->is_idle);
        json_put_boolean(json, "isSelected", filter_keeps_thread(filter, profile, thread));
        buffer_put_text(json, "}");
    }
    buffer_put_text(json, "]");
}

static void put_heap(Buffer *json, const Heap *heap)
{
    json_put_literal(json, "heap", heap->is_recorded ? "{" : "null");
    if (!heap->is_recorded)
        return;
    json_put_integer(json, "step", (int64_t)heap->step_ns);
    json_put_integer(json, "peakTime", (int64_t)heap->peak_time);
    json_put_integer(json, "peakBytes", heap->totals[HEAP_PEAK_BYTES]);
    json_put_boolean(json, "isEstimated", heap->is_estimated);
    json_put_literal(json, "live", "[");
    VECTOR_EACH (step, &heap->steps)
        json_put_integer(json, NULL, step->live);
    buffer_put_text(json, "]");
    json_put_literal(json, "resident", "[");
    VECTOR_EACH (step, &heap->steps)
        json_put_integer(json, NULL, step->resident);
    buffer_put_text(json, "]}");
}

static void put_snapshots(Buffer *json, const Profile *profile)
{
    json_put_literal(json, "snapshots", "[");
    VECTOR_EACH (snapshot, &profile->snapshots) {
        json_put_literal(json, NULL, "{");
        json_put_integer(json, "time", (int64_t)snapshot->time);
        json_put_text(json, "label", profile_text(profile, snapshot->label));
        json_put_integer(json, "liveBytes", snapshot->live_bytes);
        buffer_put_text(json, "}");
    }
    buffer_put_text(json, "]");
}

void web_put_facts(Buffer *json, const WebSource *source)
{
    const Profile *profile = source->profile;
    const WebOptions *options = &source->options;
    json_put_text(json, "title", options->title ? options->title : profile_title(profile));
    json_put_literal(json, "first", "{");
    json_put_text(json, "metric",
                  profile_text(profile, profile->metrics.items[source->metric].name));
    json_put_boolean(json, "inverted", options->inverted);
    buffer_put_text(json, "}");
    json_put_boolean(json, "hasEvents", profile->events != NULL);
    put_recording(json, profile);
    put_selection(json, source->filter);
    put_base(json, profile);
    put_times(json, profile);
    put_threads(json, profile, source->filter);
    put_heap(json, &profile->heap);
    put_snapshots(json, profile);
}
