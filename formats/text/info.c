#include "formats/text/info.h"

#include <inttypes.h>

#include "base/clock_time.h"
#include "formats/text/call_info.h"
#include "formats/text/heap.h"
#include "profile/call_notes.h"
#include "profile/summary.h"
#include "profile/totals.h"

static ShortText start_time(const Recording *recording)
{
    ShortText result = {0};
    time_t seconds = (time_t)(recording->start_unix_ns / NS_PER_SECOND);
    struct tm parts;
    if (seconds && gmtime_r(&seconds, &parts))
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}

static ShortText duration(uint64_t ns)
{
    return units_format(UNIT_NANOSECONDS, (int64_t)ns);
}

static ShortText count(uint64_t value)
{
    return units_count((int64_t)value);
}

typedef struct {
    const Profile *profile;
    size_t thread_count;
} Subject;

// The profile has a thread once for each of its names.
static Error *count_threads(const Profile *profile, size_t *count)
{
    AUTO_TABLE TABLE(TaskKey) keys = {0};
    size_t without_id = 0;
    VECTOR_EACH (thread, &profile->threads) {
        without_id += !thread->key.id;
        if (thread->key.id)
            TRY(table_intern(&keys, &thread->key, &(uint32_t){0}));
    }
    *count = keys.count + without_id;
    return NULL;
}

static void print_tasks(const TextOutput *out, const Profile *profile, size_t thread_count)
{
    if (profile_tells_tasks(profile))
        style_fact(out, "seen in", "%s thread%s of %s process%s", count(thread_count).text,
                   units_plural(thread_count), count(profile->processes.count).text,
                   profile->processes.count == 1 ? "" : "es");
}

static void print_import(const TextOutput *out, const Profile *profile)
{
    const Recording *recording = &profile->recording;
    style_fact(out, "profile", "%s, %s, %s", profile_text(profile, recording->path),
               units_format(UNIT_BYTES, (int64_t)recording->file_size).text,
               profile_text(profile, recording->format));
    style_fact(out, "command", "%s", profile_text(profile, recording->command));
    style_fact(out, "recorded", "%s%s%s", start_time(recording).text,
               !recording->duration_ns    ? ""
               : recording->start_unix_ns ? " for "
                                          : "for ",
               recording->duration_ns ? duration(recording->duration_ns).text : "");
    if (recording->samples)
        style_fact(out, "samples", "%s%s%s%s", count(recording->samples).text,
                   recording->lost ? ", with " : "",
                   recording->lost ? count(recording->lost).text : "",
                   recording->lost ? " lost" : "");
    if (profile->heap.is_estimated) {
        SCOPED(buffer_free) Buffer text = {0};
        heap_describe_estimate(&profile->heap, &text);
        style_fact(out, "heap", "%s", buffer_text(&text));
    }
}

static void print_recording(const TextOutput *out, const Profile *profile)
{
    const Recording *recording = &profile->recording;
    char files[64] = "";
    if (recording->file_count)
        snprintf(files, sizeof files, "%s trace%s read, ", count(recording->file_count).text,
                 units_plural(recording->file_count));
    style_fact(out, recording->file_count ? "folder" : "trace", "%s, %s%s, format %u%s",
               profile_text(profile, recording->path), files,
               units_format(UNIT_BYTES, (int64_t)recording->file_size).text,
               recording->format_version, recording->complete ? "" : ", incomplete");
    style_fact(out, "command", "%s", profile_text(profile, recording->command));
    style_fact(out, "recorded", "%s for %s, by dprof %s", start_time(recording).text,
               duration(recording->duration_ns).text, profile_text(profile, recording->recorder));
    if (profile->stretch.clock.to)
        style_fact(out, "shown", "%s", clock_range_text(profile->stretch.clock).text);
    if (recording->paused_ns)
        style_fact(out, "paused", "for %s", duration(recording->paused_ns).text);
    style_fact(out, "machine", "%s, Linux %s, %s", profile_text(profile, recording->host),
               profile_text(profile, recording->kernel),
               profile_text(profile, recording->architecture));
    char death[48] = "";
    if (recording_signal(recording))
        snprintf(death, sizeof death, " (%s)", signal_name(recording_signal(recording)).text);
    if (recording->exited)
        style_fact(out, "target", "exit status %d%s, %s user, %s system, peak RSS %s",
                   recording->exit_status, death, duration(recording->user_ns).text,
                   duration(recording->system_ns).text,
                   units_format(UNIT_BYTES, (int64_t)recording->peak_rss).text);
    if (recording->samples || !profile->metrics.count || !profile->metrics.items[0].calls)
        style_fact(out, "samples", "%s, with %s lost and %s truncated; kernel %s",
                   count(recording->samples).text, count(recording->lost).text,
                   count(recording->truncated).text,
                   recording->kernel_sampled ? "included"
                   : recording->by_ptrace    ? "counted in its callers"
                                             : "not included");
    if (recording->samples || recording->by_ptrace)
        style_fact(out, "sampler", "%s", recording->by_ptrace ? "ptrace" : "perf");
}

static void print_metrics(const TextOutput *out, const Profile *profile)
{
    VECTOR_EACH (metric, &profile->metrics) {
        if (metric->heap && profile->heap.is_recorded)
            continue;
        char rate[96] = "";
        if (metric->frequency)
            snprintf(rate, sizeof rate, ", sampled at %" PRIu64 " Hz", metric->frequency);
        else if (metric->period > 1)
            snprintf(rate, sizeof rate, ", sampled every %s%s",
                     units_format(metric->unit, (int64_t)metric->period).text,
                     metric->unit == UNIT_COUNT ? " events" : "");
        style_fact(out, metric == profile->metrics.items ? "metrics" : "", "%s: %s%s",
                   profile_text(profile, metric->name),
                   units_format(metric->unit, metric_total(metric)).text, rate);
    }
}

static void print_amount(const TextOutput *out, const Heap *heap, HeapMetric bytes,
                         const char *rest)
{
    const HeapMetricType *type = &HEAP_METRICS[bytes];
    const char *about = heap->is_estimated ? "about " : "";
    char blocks[96] = "";
    if (type->count)
        snprintf(blocks, sizeof blocks, ", %s: %s%s", HEAP_METRICS[type->count].name, about,
                 units_count(heap->totals[type->count]).text);
    style_fact(out, "", "%s: %s%s%s%s", type->name, about,
               units_format(UNIT_BYTES, heap->totals[bytes]).text, blocks, rest);
}

static void print_heap(const TextOutput *out, const Profile *profile)
{
    const Heap *heap = &profile->heap;
    if (!heap->is_recorded)
        return;
    SCOPED(buffer_free) Buffer text = {0};
    if (heap->is_estimated)
        heap_describe_estimate(heap, &text);
    style_fact(out, "heap", "%s, with %s lost; short-lived is within %s",
               heap->is_estimated ? buffer_text(&text) : "every allocation", count(heap->lost).text,
               duration(heap->short_life).text);
    print_amount(out, heap, HEAP_ALLOC_BYTES, "");
    print_amount(out, heap, HEAP_SHORT_LIVED_BYTES, "");
    print_amount(out, heap, HEAP_LIVE_BYTES,
                 profile->recording.has_ended ? ", at exit" : ", at the end");
    buffer_clear(&text);
    buffer_put_format(&text, ", at %s", moment_time_text(profile, heap->peak_time).text);
    print_amount(out, heap, HEAP_PEAK_BYTES, buffer_text(&text));
}

static Error *print_snapshots(const TextOutput *out, const Profile *profile)
{
    typedef struct {
        StringId label;
        uint32_t uses, printed;
    } Label;
    AUTO_TABLE TABLE(Label) labels = {0};
    Label *label;
    VECTOR_EACH (snapshot, &profile->snapshots) {
        TRY(table_put(&labels, &snapshot->label, &label));
        label->uses++;
    }
    VECTOR_EACH (snapshot, &profile->snapshots) {
        TRY(table_put(&labels, &snapshot->label, &label));
        char use[16] = "", live[64] = "";
        if (label->uses > 1)
            snprintf(use, sizeof use, "#%u", ++label->printed);
        if (profile->heap.is_recorded)
            snprintf(live, sizeof live, ", %s%s live", profile->heap.is_estimated ? "about " : "",
                     units_format(UNIT_BYTES, snapshot->live_bytes).text);
        style_fact(out, snapshot == profile->snapshots.items ? "snapshots" : "",
                   "%s%s: at %s, pid %" PRIu64 "%s", profile_text(profile, snapshot->label), use,
                   duration(snapshot->time).text, snapshot->pid, live);
    }
    return NULL;
}

static const Module *module_at(const Totals *modules, uint32_t index)
{
    return &modules->slice->profile->modules.items[modules->groups.items[index].key.id];
}

static void print_modules(const TextOutput *out, const Totals *modules)
{
    const Profile *profile = modules->slice->profile;
    for (uint32_t i = 0; i < modules->groups.count; i++) {
        const Module *module = module_at(modules, i);
        const Group *group = &modules->groups.items[i];
        fputc('\n', out->stream);
        style_name(out, INK_BOLD, totals_name(modules, group), 0);
        fprintf(out->stream, ": %.1f%% self, %.1f%% total\n",
                units_percent(group->self, slice_total(modules->slice)),
                units_percent(group->total, slice_total(modules->slice)));
        if (module->path != module->name)
            style_fact(out, "  path", "%s", profile_text(profile, module->path));
        style_fact(out, "  build ID", "%s", profile_text(profile, module->build_id));
        style_fact(out, "  symbols", "%s", profile_text(profile, module->symbols));
        style_fact(out, "  lines", "%s", profile_text(profile, module->debug_file));
        style_fact(out, "  advice", "%s", profile_text(profile, module->advice));
    }
}

// Of what a trace always has, another tool's file may tell nothing.
static void write_number(DataWriter *writer, const Profile *profile, const char *name,
                         uint64_t value)
{
    if (value || !profile->recording.format)
        data_integer(writer, name, (int64_t)value);
    else
        data_null(writer, name);
}

static void write_recording(DataWriter *writer, const void *context, uint32_t index)
{
    const Subject *subject = context;
    const Profile *profile = subject->profile;
    const Recording *recording = &profile->recording;
    data_text(writer, "path", profile_text(profile, recording->path));
    data_integer(writer, "file_bytes", (int64_t)recording->file_size);
    write_number(writer, profile, "format_version", recording->format_version);
    data_boolean(writer, "complete", recording->complete);
    data_text(writer, "command", profile_text(profile, recording->command));
    data_text(writer, "start", start_time(recording).text);
    write_number(writer, profile, "duration_ns", recording->duration_ns);
    data_text(writer, "recorder", profile_text(profile, recording->recorder));
    data_text(writer, "host", profile_text(profile, recording->host));
    data_text(writer, "kernel", profile_text(profile, recording->kernel));
    data_text(writer, "architecture", profile_text(profile, recording->architecture));
    write_number(writer, profile, "samples", recording->samples);
    write_number(writer, profile, "lost", recording->lost);
    write_number(writer, profile, "truncated", recording->truncated);
    write_number(writer, profile, "throttled", recording->throttled);
    data_text(writer, "sampler", recording->format ? "" : recording->by_ptrace ? "ptrace" : "perf");
    if (recording->format)
        data_null(writer, "kernel_sampled");
    else
        data_boolean(writer, "kernel_sampled", recording->kernel_sampled);
    bool has_tasks = profile_tells_tasks(profile);
    write_number(writer, profile, "processes", has_tasks ? profile->processes.count : 0);
    write_number(writer, profile, "threads", has_tasks ? subject->thread_count : 0);
    const struct {
        const char *name;
        int64_t value;
    } at_exit[] = {
        {"exit_status", recording->exit_status},
        {"user_ns", (int64_t)recording->user_ns},
        {"system_ns", (int64_t)recording->system_ns},
        {"peak_rss_bytes", (int64_t)recording->peak_rss},
    };
    for (size_t i = 0; i < COUNT_OF(at_exit); i++) {
        if (recording->exited)
            data_integer(writer, at_exit[i].name, at_exit[i].value);
        else
            data_null(writer, at_exit[i].name);
    }
    data_known(writer, "signal", (uint64_t)recording_signal(recording));
    write_number(writer, profile, "dropped_ns", recording->dropped_ns);
    data_known(writer, "files", recording->file_count);
    write_number(writer, profile, "paused_ns", recording->paused_ns);
    data_integer(writer, "snapshot_count", (int64_t)profile->snapshots.count);
    heap_write_totals(writer, profile);
    call_info_write_totals(writer, profile);
    data_text(writer, "format",
              recording->format ? profile_text(profile, recording->format) : "trace");
}

static void write_metric(DataWriter *writer, const void *context, uint32_t index)
{
    const Profile *profile = context;
    const Metric *metric = &profile->metrics.items[index];
    data_text(writer, "name", profile_text(profile, metric->name));
    data_text(writer, "unit", units_name(metric->unit));
    data_integer(writer, "total", metric_total(metric));
    write_number(writer, profile, "samples", metric->sample_count);
    data_known(writer, "frequency", metric->frequency);
    data_known(writer, "period", metric->period);
    data_boolean(writer, "estimated", metric->is_estimated);
}

static void write_module(DataWriter *writer, const void *context, uint32_t index)
{
    const Totals *modules = context;
    const Profile *profile = modules->slice->profile;
    const Module *module = module_at(modules, index);
    const Group *group = &modules->groups.items[index];
    data_text(writer, "name", totals_name(modules, group));
    data_text(writer, "path", profile_text(profile, module->path));
    data_text(writer, "build_id", profile_text(profile, module->build_id));
    data_text(writer, "symbols", profile_text(profile, module->symbols));
    data_text(writer, "debug_file", profile_text(profile, module->debug_file));
    data_text(writer, "advice", profile_text(profile, module->advice));
    data_integer(writer, "self", group->self);
    data_integer(writer, "total", group->total);
}

Error *info_write(const TextOutput *out, TextFormat format, const Slice *slice, const Notes *notes)
{
    const Profile *profile = slice->profile;
    SCOPED(totals_free) Totals modules = {0};
    TRY(totals_compute(&modules, slice, BY_MODULE));
    totals_sort(&modules, SORT_SELF);
    Subject subject = {profile};
    TRY(count_threads(profile, &subject.thread_count));
    if (format == FORMAT_TABLE) {
        (profile->recording.format ? print_import : print_recording)(out, profile);
        print_tasks(out, profile, subject.thread_count);
        print_metrics(out, profile);
        print_heap(out, profile);
        TRY(print_snapshots(out, profile));
        call_info_print(out, profile);
        print_modules(out, &modules);
        call_info_print_left_out(out, profile);
        if (notes->count)
            fputc('\n', out->stream);
        style_notes(out, notes);
        return NULL;
    }
    DataWriter writer;
    data_begin(&writer, out->stream, format);
    if (format == FORMAT_CSV)
        data_main_list(&writer, "recording", 1, write_recording, &subject);
    else
        write_recording(&writer, &subject, 0);
    data_list(&writer, "metrics", profile->metrics.count, write_metric, profile);
    heap_write_snapshots(&writer, profile);
    data_list(&writer, "modules", modules.groups.count, write_module, &modules);
    call_info_write_lists(&writer, profile);
    data_notes(&writer, notes);
    return data_end(&writer);
}
