#include "profile/call_chart.h"

#include "base/text.h"

enum { BOXES_A_ROW = 4, ARGUMENTS_WIDTH = 200, RESULT_WIDTH = 80, LAST_SHIFT = 63 };

typedef struct {
    CallChart *chart;
    const EventSource *source;
    unsigned shift; // of the grain, which is a power of two
    Buffer whole, fitted;
} Builder;

static void builder_free(Builder *builder)
{
    buffer_free(&builder->whole);
    buffer_free(&builder->fitted);
}

void call_chart_free(CallChart *chart)
{
    VECTOR_EACH (lane, &chart->lanes) {
        VECTOR_EACH (row, &lane->rows) {
            VECTOR_EACH (box, &row->boxes)
                free(box->values);
            vector_free(&row->boxes);
            buffer_free(&row->arguments);
        }
        vector_free(&lane->rows);
    }
    vector_free(&chart->lanes);
    vector_free(&chart->lanes_by_thread);
}

// Adds `next` to `box`, if they belong together.
INLINED bool absorb(const Builder *builder, CallBox *box, const CallBox *next)
{
    if (LARGER(box->longest, next->longest) >= builder->chart->grain ||
        box->start >> builder->shift != next->start >> builder->shift)
        return false;
    box->end = LARGER(box->end, next->end);
    box->count += next->count;
    box->waits += next->waits;
    box->busy += next->busy;
    box->is_mixed |= next->is_mixed || next->function != box->function;
    if (next->longest > box->longest) {
        box->longest = next->longest;
        box->function = next->function;
        box->thread = next->thread;
        box->kind = next->kind;
    }
    if (box->values)
        free(TAKE(box->values));
    return true;
}

static void coarsen_row(Builder *builder, CallRow *row)
{
    size_t kept = 0;
    VECTOR_EACH (box, &row->boxes) {
        if (kept && absorb(builder, &row->boxes.items[kept - 1], box))
            free(box->values);
        else
            row->boxes.items[kept++] = *box;
    }
    builder->chart->box_count -= row->boxes.count - kept;
    row->boxes.count = kept;
}

// It goes well below the limit, so that the next few calls do not bring it back here.
static void coarsen(Builder *builder)
{
    CallChart *chart = builder->chart;
    while (chart->box_count > chart->most_boxes / 8 * 7 && builder->shift < LAST_SHIFT) {
        chart->grain = UINT64_C(1) << ++builder->shift;
        VECTOR_EACH (lane, &chart->lanes)
            VECTOR_EACH (row, &lane->rows)
                coarsen_row(builder, row);
    }
}

static void keep_fitted(Builder *builder, size_t width)
{
    text_clip(&builder->fitted, buffer_text(&builder->whole), width, "…");
    buffer_put(&builder->fitted, "", 1);
    buffer_clear(&builder->whole);
}

static Error *word_values(Builder *builder, const CallLine *line, Bytes arguments, char **values)
{
    const EventSource *source = builder->source;
    if (line->call.kind != CALL_OF_FUNCTION && line->call.kind != CALL_OF_KERNEL)
        return NULL;
    buffer_clear(&builder->fitted);
    source->type->put_arguments(source, &line->call, arguments, &builder->whole);
    keep_fitted(builder, ARGUMENTS_WIDTH);
    if (line->outcome == CALL_RETURNED)
        source->type->put_result(source, &line->call, line->result, &builder->whole);
    keep_fitted(builder, RESULT_WIDTH);
    TRY(buffer_check(&builder->whole));
    TRY(buffer_check(&builder->fitted));
    Bytes texts = buffer_bytes(&builder->fitted);
    if (texts.size == 2)
        return NULL;
    TRY(ALLOCATE(values, texts.size));
    memcpy(*values, texts.data, texts.size);
    return NULL;
}

static Error *add_call(Builder *builder, CallRow *row, const CallLine *line)
{
    CallChart *chart = builder->chart;
    // Only a damaged trace has times that run backwards.
    uint64_t start = LARGER(line->call.start, row->boxes.count ? vector_last(&row->boxes)->end : 0);
    uint64_t duration = LARGER(line->end, start) - start;
    CallBox box = {.start = start,
                   .end = start + duration,
                   .count = 1,
                   .waits = line->call.kind == CALL_OFF_CPU,
                   .busy = duration,
                   .longest = duration,
                   .function = line->call.function,
                   .thread = line->call.thread,
                   .kind = line->call.kind,
                   .beginning = line->call.beginning,
                   .outcome = (uint8_t)line->outcome};
    if (row->boxes.count && absorb(builder, vector_last(&row->boxes), &box))
        return NULL;
    TRY(vector_push(&row->boxes, box));
    Bytes arguments = line->kind == LINE_LEAF ? line->arguments : buffer_bytes(&row->arguments);
    TRY(word_values(builder, line, arguments, &vector_last(&row->boxes)->values));
    if (++chart->box_count > chart->most_boxes)
        coarsen(builder);
    return NULL;
}

static Error *add_line(Builder *builder, const CallLine *line)
{
    CallChart *chart = builder->chart;
    CallLane *lane = &chart->lanes.items[line->call.lane];
    if (line->level == lane->rows.count && line->level < MOST_CHART_LEVELS &&
        chart->row_count < chart->most_boxes / BOXES_A_ROW) {
        TRY(vector_resize(&lane->rows, line->level + 1));
        chart->row_count++;
    }
    if (line->call.thread >= chart->lanes_by_thread.count)
        TRY(vector_resize(&chart->lanes_by_thread, line->call.thread + 1));
    chart->lanes_by_thread.items[line->call.thread] = line->call.lane + 1;
    bool ends = line->kind != LINE_OPEN;
    if (line->level >= lane->rows.count) {
        chart->left_out += ends && line->call.kind != CALL_OFF_CPU;
        return NULL;
    }
    CallRow *row = &lane->rows.items[line->level];
    if (ends)
        return add_call(builder, row, line);
    buffer_clear(&row->arguments);
    if (line->arguments.size)
        buffer_put(&row->arguments, line->arguments.data, line->arguments.size);
    return buffer_check(&row->arguments);
}

Error *call_chart_build(CallChart *chart, EventSource *source, const CallRules *rules,
                        TimeRange range, size_t most_boxes)
{
    chart->most_boxes = most_boxes;
    TRY(vector_resize(&chart->lanes, source->lane_count));
    SCOPED(builder_free) Builder builder = {chart, source};
    SCOPED(sequence_release) Sequence *sequence = NULL;
    TRY(sequence_open(source, rules, &(SequenceOptions){.range = range}, &sequence));
    for (;;) {
        CallLine line;
        TRY(sequence_next(sequence, &line));
        if (line.kind == LINE_END)
            return NULL;
        if (line.kind != LINE_PAUSE)
            TRY(add_line(&builder, &line));
    }
}
