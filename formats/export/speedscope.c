// speedscope's own format: a profile for each thread, after one for all of them together.
#include <inttypes.h>

#include "base/cursor.h"
#include "base/json.h"
#include "formats/export/export.h"
#include "formats/export/series.h"
#include "formats/export/spool.h"
#include "profile/sequence.h"
#include "profile/summary.h"

typedef struct {
    uint32_t thread;     // under its latest name
    uint64_t start, end; // of its calls
    bool has_calls;
} Lane;

typedef struct {
    FILE *stream;
    const Slice *slice;
    const Profile *profile;
    Buffer out, name;
    TABLE(uint32_t) frames; // the functions that were used
    IdVector path;
    size_t profile_count;
    VECTOR(Lane) lanes;
    Spool spool; // for each event, the time since the last, then its frame * 2, + 1 if it closes
} Writer;

static void writer_free(Writer *writer)
{
    buffer_free(&writer->out);
    buffer_free(&writer->name);
    table_free(&writer->frames);
    vector_free(&writer->path);
    vector_free(&writer->lanes);
    spool_free(&writer->spool);
}

// `thread` is NO_ID for all.
static Error *begin_profile(Writer *writer, const char *type, uint32_t thread, uint64_t start,
                            uint64_t end)
{
    const Profile *profile = writer->profile;
    const Metric *metric = writer->slice->metric;
    const Thread *known = thread == NO_ID ? NULL : &profile->threads.items[thread];
    buffer_clear(&writer->name);
    const char *name = known ? profile_text(profile, known->name) : "all threads";
    buffer_put_text(&writer->name, *name ? name : UNKNOWN_NAME);
    if (known && known->key.id)
        buffer_put_format(&writer->name, " [%" PRIu64 "]", known->key.id);
    buffer_put_format(&writer->name, ": %s", profile_text(profile, metric->name));
    buffer_put_format(&writer->out,
                      "%s\n{\"type\":\"%s\",\"name\":", writer->profile_count++ ? "," : "", type);
    json_put_string(&writer->out, buffer_text(&writer->name));
    buffer_put_format(&writer->out,
                      ",\"unit\":\"%s\",\"startValue\":%" PRIu64 ",\"endValue\":%" PRIu64,
                      metric->unit == UNIT_COUNT ? "none" : units_name(metric->unit), start, end);
    return buffer_check(&writer->name);
}

static Error *put_stack(Writer *writer, uint32_t node)
{
    TRY(export_find_path(writer->slice, node, &writer->path));
    for (size_t i = writer->path.count; i-- > 0;) {
        const SliceNode *step = &writer->slice->nodes.items[writer->path.items[i]];
        uint32_t frame;
        TRY(table_intern(&writer->frames, &step->function, &frame));
        buffer_put_text(&writer->out, step->parent == STACK_ROOT ? "[" : ",");
        buffer_put_decimal(&writer->out, frame);
    }
    buffer_put_text(&writer->out, "]");
    return NULL;
}

static Error *write_sampled(Writer *writer, uint32_t thread, const Point *points, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (uint64_t)points[i].value;
    TRY(begin_profile(writer, "sampled", thread, 0, total));
    buffer_put_text(&writer->out, ",\"samples\":[");
    for (size_t i = 0; i < count && !ferror(writer->stream); i++) {
        buffer_put_text(&writer->out, i ? ",\n" : "\n");
        TRY(put_stack(writer, points[i].node));
        TRY(export_emit(writer->stream, &writer->out));
    }
    buffer_put_text(&writer->out, "],\n\"weights\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_put_format(&writer->out, "%s%" PRId64, i ? "," : "", points[i].value);
        TRY(export_emit(writer->stream, &writer->out));
    }
    buffer_put_text(&writer->out, "]}");
    return NULL;
}

// speedscope cannot add profiles up.
static Error *write_sum_of_threads(Writer *writer)
{
    AUTO_VECTOR Series sums = {0};
    TRY(series_of_sums(writer->slice, &sums));
    size_t kept = 0;
    VECTOR_EACH (point, &sums) {
        if (kept && sums.items[kept - 1].node == point->node)
            sums.items[kept - 1].value = value_add(sums.items[kept - 1].value, point->value);
        else
            sums.items[kept++] = *point;
    }
    return write_sampled(writer, NO_ID, sums.items, kept);
}

static Error *write_samples(Writer *writer)
{
    AUTO_VECTOR Series series = {0};
    TRY(series_of_slice(writer->slice, &series));
    TRY(series_group_by_thread(writer->profile, &series));
    if (!series.count || series_end_of_thread(writer->profile, &series, 0) < series.count)
        TRY(write_sum_of_threads(writer));
    for (size_t first = 0, end; first < series.count; first = end) {
        end = series_end_of_thread(writer->profile, &series, first);
        TRY(write_sampled(writer, series.items[end - 1].thread, series.items + first, end - first));
    }
    return NULL;
}

static Error *spool_event(Writer *writer, const Call *call, uint64_t time, bool closes)
{
    Lane *lane = &writer->lanes.items[call->lane];
    if (!lane->has_calls)
        *lane = (Lane){.start = time, .end = time, .has_calls = true};
    lane->thread = closes ? lane->thread : call->thread;
    time = LARGER(time, lane->end);
    uint32_t frame;
    TRY(table_intern(&writer->frames, &call->function, &frame));
    SpoolLane *spooled = &writer->spool.lanes.items[call->lane];
    buffer_put_varint(&spooled->tail, time - lane->end);
    buffer_put_varint(&spooled->tail, (uint64_t)frame * 2 + closes);
    lane->end = time;
    return spool_end_record(&writer->spool, spooled);
}

static Error *spool_calls(Writer *writer, const CallRules *rules)
{
    EventSource *source = writer->profile->events;
    TRY(vector_resize(&writer->lanes, source->lane_count));
    TRY(vector_resize(&writer->spool.lanes, source->lane_count));
    SCOPED(sequence_release) Sequence *sequence = NULL;
    TRY(sequence_open(source, rules, &(SequenceOptions){.range = source->range}, &sequence));
    for (CallLine line = {LINE_PAUSE}; line.kind != LINE_END;) {
        TRY(sequence_next(sequence, &line));
        if (line.kind == LINE_OPEN || line.kind == LINE_LEAF)
            TRY(spool_event(writer, &line.call, LARGER(line.call.start, source->range.from),
                            false));
        if (line.kind == LINE_CLOSE || line.kind == LINE_LEAF)
            TRY(spool_event(writer, &line.call, line.end, true));
    }
    return NULL;
}

static Error *write_evented(Writer *writer, const Lane *lane, const SpoolLane *spooled)
{
    TRY(begin_profile(writer, "evented", lane->thread, lane->start, lane->end));
    Buffer *out = &writer->out;
    const char *separator = ",\"events\":[\n";
    uint64_t time = lane->start;
    for (size_t i = 0; i <= spooled->blocks.count && !ferror(writer->stream); i++) {
        Bytes block;
        TRY(spool_read(&writer->spool, spooled, i, &block));
        for (Cursor left = cursor_over(block); cursor_left(&left); separator = ",\n") {
            time += cursor_varint(&left);
            uint64_t code = cursor_varint(&left);
            buffer_put_text(out, separator);
            buffer_put_text(out, code % 2 ? "{\"type\":\"C\",\"at\":" : "{\"type\":\"O\",\"at\":");
            buffer_put_decimal(out, time);
            buffer_put_text(out, ",\"frame\":");
            buffer_put_decimal(out, code / 2);
            buffer_put_text(out, "}");
        }
        TRY(export_emit(writer->stream, out));
    }
    buffer_put_text(out, "]}");
    return NULL;
}

static Error *write_calls(Writer *writer, const CallRules *rules)
{
    TRY(spool_calls(writer, rules));
    size_t busy = 0;
    VECTOR_EACH (lane, &writer->lanes)
        busy += lane->has_calls;
    if (busy != 1)
        TRY(write_sum_of_threads(writer));
    for (size_t i = 0; i < writer->lanes.count; i++)
        if (writer->lanes.items[i].has_calls)
            TRY(write_evented(writer, &writer->lanes.items[i], &writer->spool.lanes.items[i]));
    return NULL;
}

static Error *write_frames(Writer *writer)
{
    Buffer *out = &writer->out;
    for (size_t i = 0; i < writer->frames.count; i++) {
        uint32_t id = writer->frames.items[i];
        const Function *function = profile_function(writer->profile, id);
        StringId file = function->key.file ?: profile_module_of(writer->profile, id)->name;
        buffer_put_text(out, i ? ",\n{\"name\":" : "\n{\"name\":");
        json_put_string(out, profile_label(writer->profile, id));
        if (file) {
            buffer_put_text(out, ",\"file\":");
            json_put_string(out, profile_text(writer->profile, file));
        }
        if (function->key.file && function->key.line)
            buffer_put_format(out, ",\"line\":%u", function->key.line);
        buffer_put_text(out, "}");
        TRY(export_emit(writer->stream, out));
    }
    return NULL;
}

Error *speedscope_write(FILE *stream, const Export *export)
{
    SCOPED(writer_free) Writer writer = {stream, export->slice, export->slice->profile};
    buffer_put_text(&writer.out,
                    "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
                    "\"exporter\":\"dprof " DPROF_VERSION "\",\"activeProfileIndex\":0,\"name\":");
    json_put_string(&writer.out, profile_title(writer.profile));
    buffer_put_text(&writer.out, ",\n\"profiles\":[");
    if (export->rules && export->slice->metric->calls == CALL_TIME)
        TRY(write_calls(&writer, export->rules));
    else
        TRY(write_samples(&writer));
    buffer_put_text(&writer.out, "],\n\"shared\":{\"frames\":[");
    TRY(write_frames(&writer));
    buffer_put_text(&writer.out, "]}}\n");
    return export_emit(stream, &writer.out);
}
