// Chrome's trace events, for Perfetto.
//
// A slice is a pair of events, B and E. Complete events would be shorter, but frames often begin
// and end together, and only the order of pairs tells which of those is the caller.
#include <inttypes.h>

#include "base/json.h"
#include "formats/export/chrome_events.h"
#include "formats/export/export.h"
#include "formats/export/series.h"
#include "profile/sequence.h"
#include "profile/summary.h"

typedef struct {
    ChromeEvents events;
    const Slice *slice;
    Buffer text;
    IdVector path;
    IdVector open; // the functions of the row in hand, outermost first
    bool has_calls;
} Writer;

static void writer_free(Writer *writer)
{
    chrome_events_free(&writer->events);
    buffer_free(&writer->text);
    vector_free(&writer->path);
    vector_free(&writer->open);
}

// Those that are NULL or empty are left out.
static void put_arguments(ChromeEvents *events, const char *const names[2],
                          const char *const texts[2])
{
    bool has_any = false;
    for (size_t i = 0; i < 2; i++) {
        if (!texts[i] || !*texts[i])
            continue;
        chrome_put_text(events, has_any ? "," : ",\"args\":{", names[i], texts[i]);
        has_any = true;
    }
    buffer_put_text(&events->out, has_any ? "}" : "");
}

static Error *write_call_event(Writer *writer, const CallLine *line, bool ends)
{
    static const char *const categories[] = {[CALL_OF_FUNCTION] = "call",
                                             [CALL_OF_REGION] = "region",
                                             [CALL_OFF_CPU] = "off-cpu",
                                             [CALL_OF_KERNEL] = "syscall"};
    static const char *const beginnings[] = {
        [CALL_RESUMED] = "resumed", [CALL_BEGAN_EARLIER] = "began earlier"};
    static const char *const outcomes[] = {[CALL_LEFT] = "left without return",
                                           [CALL_UNFINISHED] = "unfinished",
                                           [CALL_GOES_ON] = "goes on"};
    ChromeEvents *events = &writer->events;
    const EventSource *source = events->profile->events;
    const Call *call = &line->call;
    TRY(chrome_begin_on_row(events, ends ? 'E' : 'B', (ChromeRow){call->thread},
                            ends ? line->end : LARGER(call->start, source->range.from),
                            call->function));
    chrome_put_text(events, ",", "cat", categories[call->kind]);
    bool has_values = call->kind == CALL_OF_FUNCTION || call->kind == CALL_OF_KERNEL;
    buffer_clear(&writer->text);
    if (has_values && !ends)
        source->type->put_arguments(source, call, line->arguments, &writer->text);
    else if (has_values && line->outcome == CALL_RETURNED)
        source->type->put_result(source, call, line->result, &writer->text);
    put_arguments(events, (const char *[]){ends ? "result" : "arguments", ends ? "end" : "start"},
                  (const char *[]){buffer_text(&writer->text),
                                   ends ? outcomes[line->outcome] : beginnings[call->beginning]});
    TRY(buffer_check(&writer->text));
    return chrome_end(events);
}

static Error *write_calls(Writer *writer, const CallRules *rules)
{
    EventSource *source = writer->slice->profile->events;
    SCOPED(sequence_release) Sequence *sequence = NULL;
    TRY(sequence_open(source, rules, &(SequenceOptions){.range = source->range}, &sequence));
    for (CallLine line = {LINE_PAUSE}; line.kind != LINE_END && !ferror(writer->events.stream);) {
        TRY(sequence_next(sequence, &line));
        if (line.kind == LINE_OPEN || line.kind == LINE_LEAF)
            TRY(write_call_event(writer, &line, false));
        if (line.kind == LINE_CLOSE || line.kind == LINE_LEAF)
            TRY(write_call_event(writer, &line, true));
    }
    writer->has_calls = true;
    return NULL;
}

static Error *write_sample_event(Writer *writer, char phase, uint32_t thread, uint64_t time,
                                 uint32_t function)
{
    ChromeRow row = {thread, writer->has_calls};
    TRY(chrome_begin_on_row(&writer->events, phase, row, time, function));
    chrome_put_text(&writer->events, ",", "cat", "sample");
    return NULL;
}

// Ends and begins slices, so that those of the node's stack are open.
static Error *move_to_stack(Writer *writer, uint32_t thread, uint64_t time, uint32_t node)
{
    const SliceNode *nodes = writer->slice->nodes.items;
    IdVector *path = &writer->path, *open = &writer->open;
    TRY(export_find_path(writer->slice, node, path));
    size_t shared = 0;
    while (shared < open->count && path->count &&
           nodes[*vector_last(path)].function == open->items[shared]) {
        shared++;
        path->count--;
    }
    while (open->count > shared) {
        TRY(write_sample_event(writer, 'E', thread, time, open->items[--open->count]));
        TRY(chrome_end(&writer->events));
    }
    while (path->count) {
        TRY(vector_push(open, nodes[path->items[--path->count]].function));
        TRY(write_sample_event(writer, 'B', thread, time, *vector_last(open)));
        TRY(chrome_end(&writer->events));
    }
    return NULL;
}

// Each value is a slice of exactly its length, which ends at about its time. Samples come a little
// early or late, so one that would overlap the last, or leave a small gap, follows it directly.
static Error *write_slices(Writer *writer, const Point *points, size_t count)
{
    const Metric *metric = writer->slice->metric;
    uint64_t scale = metric->unit == UNIT_NANOSECONDS ? 1 : NS_PER_US, end = 0;
    uint32_t thread = points->thread;
    for (size_t i = 0; i < count && !ferror(writer->events.stream); i++) {
        uint64_t length = (uint64_t)points[i].value * scale;
        uint64_t start = points[i].time - SMALLER(points[i].time, length);
        uint64_t jitter = i && metric->timing == TIMING_MOMENTS ? length / 2 : 0;
        if (start > end + jitter) {
            TRY(move_to_stack(writer, thread, end, STACK_ROOT));
            end = start;
        }
        thread = points[i].thread;
        TRY(move_to_stack(writer, thread, end, points[i].node));
        end += length;
    }
    return move_to_stack(writer, thread, end, STACK_ROOT);
}

// For a value that is no duration.
static Error *write_instant(Writer *writer, const Point *point)
{
    const Slice *slice = writer->slice;
    TRY(export_find_path(slice, point->node, &writer->path));
    buffer_clear(&writer->text);
    for (size_t i = writer->path.count; i-- > 0;) {
        uint32_t function = slice->nodes.items[writer->path.items[i]].function;
        buffer_put_format(&writer->text, "%s%s", profile_label(slice->profile, function),
                          i ? ";" : "");
    }
    TRY(write_sample_event(writer, 'I', point->thread, point->time,
                           slice->nodes.items[point->node].function));
    ChromeEvents *events = &writer->events;
    chrome_put_text(events, ",\"s\":\"t\",\"args\":{", "stack", buffer_text(&writer->text));
    chrome_put_text(events, ",", "metric", profile_text(slice->profile, slice->metric->name));
    buffer_put_format(&events->out, ",\"value\":%" PRId64 "}", point->value);
    TRY(buffer_check(&writer->text));
    return chrome_end(events);
}

static Error *write_stacks(Writer *writer)
{
    const Slice *slice = writer->slice;
    AUTO_VECTOR Series series = {0};
    TRY(series_of_slice(slice, &series));
    if (series_is_timed(slice) && slice->metric->unit != UNIT_NANOSECONDS) {
        for (size_t i = 0; i < series.count && !ferror(writer->events.stream); i++)
            TRY(write_instant(writer, &series.items[i]));
        return NULL;
    }
    TRY(series_group_by_thread(slice->profile, &series));
    for (size_t first = 0, end; first < series.count; first = end) {
        end = series_end_of_thread(slice->profile, &series, first);
        TRY(write_slices(writer, series.items + first, end - first));
    }
    return NULL;
}

// A counter for each process, of the selected stacks.
static Error *write_heap(ChromeEvents *events, const Slice *live_bytes)
{
    const Profile *profile = events->profile;
    typedef struct {
        uint64_t pid;
        int64_t bytes;
        bool has_changed;
    } Level;
    AUTO_TABLE TABLE(Level) levels = {0};
    AUTO_VECTOR IdVector changed = {0};
    AUTO_VECTOR Series changes = {0};
    TRY(series_of_timeline(live_bytes, &changes));
    VECTOR_EACH (change, &changes) {
        uint32_t process = profile->threads.items[change->thread].process, id;
        TRY(table_intern(&levels, &profile->processes.items[process].key.id, &id));
        levels.items[id].bytes = value_add(levels.items[id].bytes, change->value);
        if (!levels.items[id].has_changed)
            TRY(vector_push(&changed, id));
        levels.items[id].has_changed = true;
        bool ends_moment = change == vector_last(&changes) || change[1].time != change->time;
        while (ends_moment && changed.count) {
            Level *level = &levels.items[changed.items[--changed.count]];
            level->has_changed = false;
            chrome_begin_on_process(events, 'C', level->pid, change->time, "heap");
            buffer_put_format(&events->out, ",\"args\":{\"live-bytes\":%" PRId64 "}", level->bytes);
            TRY(chrome_end(events));
        }
    }
    return NULL;
}

static Error *write_snapshots(ChromeEvents *events)
{
    const Profile *profile = events->profile;
    const Stretch *stretch = &profile->stretch;
    VECTOR_EACH (snapshot, &profile->snapshots) {
        if (snapshot->time < stretch->from.time ||
            (stretch->to.is_set && snapshot->time > stretch->to.time))
            continue;
        chrome_begin_on_process(events, 'I', snapshot->pid, snapshot->time,
                                profile_text(profile, snapshot->label));
        buffer_put_text(&events->out, ",\"cat\":\"snapshot\",\"s\":\"g\"");
        TRY(chrome_end(events));
    }
    return NULL;
}

static Error *write_in_time(Writer *writer, const Export *export)
{
    if (export->rules)
        TRY(write_calls(writer, export->rules));
    if (!export_has_events_for_metric(export))
        TRY(write_stacks(writer));
    if (export->live_bytes)
        TRY(write_heap(&writer->events, export->live_bytes));
    return write_snapshots(&writer->events);
}

// The axis is not time then, so nothing that has a time goes with them.
static Error *write_sums(Writer *writer, Notes *notes)
{
    const Metric *metric = writer->slice->metric;
    if (metric->unit != UNIT_NANOSECONDS && slice_total(writer->slice) > INT64_MAX / 1000)
        return error_new("the values are too large to draw as times; use --format speedscope");
    TRY(write_stacks(writer));
    return notes_add(notes,
                     "only sums are known for %s, so the slices are a flame graph, in no order of "
                     "time%s",
                     profile_text(writer->slice->profile, metric->name),
                     metric->unit == UNIT_BYTES   ? ", with a microsecond for each byte"
                     : metric->unit == UNIT_COUNT ? ", with a microsecond for each one counted"
                                                  : "");
}

Error *chrome_write(FILE *stream, const Export *export)
{
    const Slice *slice = export->slice;
    SCOPED(writer_free) Writer writer = {{stream, slice->profile}, slice};
    Buffer *out = &writer.events.out;
    buffer_put_text(out, "{\"traceEvents\":[");
    if (series_is_timed(slice) || export_has_events_for_metric(export))
        TRY(write_in_time(&writer, export));
    else
        TRY(write_sums(&writer, export->notes));
    TRY(chrome_write_names(&writer.events, profile_text(slice->profile, slice->metric->name)));
    buffer_put_text(out, "],\n\"displayTimeUnit\":\"ns\",\"otherData\":{\"command\":");
    json_put_string(out, profile_title(slice->profile));
    buffer_put_text(out, "}}\n");
    return export_emit(stream, out);
}
