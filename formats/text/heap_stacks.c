#include "formats/text/heap_stacks.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/text/data.h"
#include "formats/text/report.h"
#include "profile/comparison.h"

enum {
    FRAME_INDENT = 4,
    MOST_FRAMES = 10, // of each stack, on a terminal and without --limit
    LEAST_STACKS = 3,
    OTHER_LINES = 8, // the heading, its explanation, the count of further stacks, the next prompt
};

static const HeapMetricType *type_of(const HeapStacks *stacks)
{
    return &HEAP_METRICS[stacks->slice->metric->heap];
}

static bool are_leaks(const HeapStacks *stacks)
{
    return type_of(stacks)->bytes == HEAP_LIVE_BYTES;
}

static bool shows_growth(const HeapStacks *stacks)
{
    return stacks->slice->profile->base.is_present;
}

static bool is_significant(const HeapStacks *stacks, const HeapStack *stack)
{
    return change_is_significant(
        stacks->slice, stack->before,
        value_add(stack->before, stack->values[stacks->slice->metric->heap]));
}

static double share_of_whole(const HeapStacks *stacks, const HeapStack *stack)
{
    HeapMetric chosen = stacks->slice->metric->heap;
    return units_percent(stack->values[chosen], stacks->totals[chosen]);
}

// Of what the stack allocated, in the unit of the slice's metric.
static double share_of_own(const HeapStacks *stacks, const HeapStack *stack)
{
    const Metric *metric = stacks->slice->metric;
    return units_percent(
        stack->values[metric->heap],
        stack->values[metric->unit == UNIT_BYTES ? HEAP_ALLOC_BYTES : HEAP_ALLOC_COUNT]);
}

static const char *name_at(const Slice *slice, uint32_t node)
{
    return profile_text(slice->profile,
                        profile_function(slice->profile, slice->nodes.items[node].function)->name);
}

static const char *module_at(const Slice *slice, uint32_t node)
{
    return profile_text(slice->profile,
                        profile_module_of(slice->profile, slice->nodes.items[node].function)->name);
}

// The frames that the table shows: what calls main is the same in every program, though a made-up
// root is not.
static Error *list_frames(const Slice *slice, uint32_t leaf, IdVector *nodes)
{
    nodes->count = 0;
    size_t to_main = 0;
    for (uint32_t node = leaf; node != STACK_ROOT; node = slice->nodes.items[node].parent) {
        TRY(vector_push(nodes, node));
        to_main = strcmp(name_at(slice, node), "main") == 0 ? nodes->count : to_main;
    }
    size_t kept = to_main;
    for (size_t i = to_main; to_main && i < nodes->count; i++)
        if (!*module_at(slice, nodes->items[i]))
            nodes->items[kept++] = nodes->items[i];
    nodes->count = to_main ? kept : nodes->count;
    return NULL;
}

static const char *place_text(const Slice *slice, uint32_t node, Buffer *scratch)
{
    const Frame *frame = slice_frame(slice, node);
    buffer_clear(scratch);
    if (frame->line)
        buffer_put_format(scratch, "%s:%u",
                          path_base_name(profile_text(slice->profile, frame->file)), frame->line);
    else
        buffer_put_text(scratch, module_at(slice, node));
    return buffer_text(scratch);
}

static void print_frames(const TextOutput *out, const Slice *slice, const IdVector *nodes,
                         size_t count)
{
    SCOPED(buffer_free) Buffer scratch = {0};
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        size_t own = text_width(place_text(slice, nodes->items[i], &scratch));
        width = LARGER(width, own);
    }
    width = out->width ? SMALLER(width, LARGER(out->width / 3, 8)) : width;
    for (size_t i = 0; i < count; i++) {
        const Frame *frame = slice_frame(slice, nodes->items[i]);
        style_pad(out, 0, FRAME_INDENT);
        size_t used = style_name(out, INK_FAINT, place_text(slice, nodes->items[i], &scratch),
                                 out->width ? width : 0);
        style_pad(out, SMALLER(used, width), width + 2);
        style_function(out, slice->profile, frame->function, frame->inlined,
                       style_room(out, FRAME_INDENT + width + 2));
        fputc('\n', out->stream);
    }
    if (count < nodes->count)
        style_print(out, INK_FAINT, "%*s%s and %zu more caller%s\n", FRAME_INDENT, "",
                    style_ellipsis(out), nodes->count - count, units_plural(nodes->count - count));
}

static void print_amount(const TextOutput *out, const HeapStacks *stacks, const HeapStack *stack)
{
    int64_t blocks = stack->values[type_of(stacks)->count];
    ShortText bytes = units_format(UNIT_BYTES, stack->values[type_of(stacks)->bytes]);
    double percent = share_of_whole(stacks, stack);
    style_print(out, style_heat(percent), "%.1f%%", percent);
    style_print(out, INK_BOLD, "  %s%s in %s block%s",
                stacks->slice->metric->is_estimated ? "about " : "", bytes.text,
                units_count(blocks).text, units_plural((uint64_t)blocks));
    bool by_bytes = stacks->slice->metric->unit == UNIT_BYTES;
    if (are_leaks(stacks) && shows_growth(stacks))
        style_print(out, INK_FAINT, " more than the %s before%s\n",
                    units_format(stacks->slice->metric->unit, stack->before).text,
                    is_significant(stacks, stack) ? " *" : "");
    else if (are_leaks(stacks) && stack->values[HEAP_ALLOC_COUNT] < blocks) // some are from earlier
        fputc('\n', out->stream);
    else if (are_leaks(stacks))
        style_print(out, INK_FAINT, ", of %s allocated here\n",
                    units_count(stack->values[HEAP_ALLOC_COUNT]).text);
    else
        style_print(out, INK_PLAIN, ", %.1f%% of the %s allocated here\n",
                    share_of_own(stacks, stack),
                    by_bytes ? units_format(UNIT_BYTES, stack->values[HEAP_ALLOC_BYTES]).text
                             : units_count(stack->values[HEAP_ALLOC_COUNT]).text);
}

static void print_meaning(const TextOutput *out, const HeapStacks *stacks)
{
    const Profile *profile = stacks->slice->profile;
    int64_t blocks = stacks->totals[type_of(stacks)->count];
    SCOPED(buffer_free) Buffer text = {0};
    buffer_put_format(&text, "%s%s block%s from %s stack%s %s ",
                      stacks->slice->metric->is_estimated ? "About " : "", units_count(blocks).text,
                      units_plural((uint64_t)blocks),
                      units_count((int64_t)stacks->stacks.count).text,
                      units_plural(stacks->stacks.count), blocks == 1 ? "was" : "were");
    if (profile->recording.format)
        buffer_put_text(&text,
                        are_leaks(stacks)
                            ? "live when the profile was taken, and may have been freed later."
                            : "freed soon after being allocated.");
    else if (!are_leaks(stacks))
        buffer_put_format(&text, "freed within %s of being allocated.",
                          units_format(UNIT_NANOSECONDS, (int64_t)profile->heap.short_life).text);
    else if (shows_growth(stacks))
        buffer_put_text(&text, "added to what was live. Stacks that did not grow are left out.");
    else if (profile->stretch.to.is_set)
        buffer_put_text(&text, "live at that moment, and may have been freed later.");
    else if (profile->recording.has_ended)
        buffer_put_text(&text, "never freed: live at exit, whether still reachable or not.");
    else
        buffer_put_text(&text, "live when the recording ended. The program was still running, "
                               "and may yet free them; --since shows what grows.");
    style_paragraph(out, buffer_text(&text), 0);
    fputc('\n', out->stream);
}

static Error *write_table(const TextOutput *out, const HeapStacks *stacks, uint64_t limit,
                          const Notes *notes)
{
    style_heading(out, stacks->slice);
    if (stacks->stacks.count)
        print_meaning(out, stacks);
    bool fits = limit == REPORT_FIT && out->height, is_shortened = false;
    size_t lines = OTHER_LINES + style_notes_height(out, notes), shown = 0;
    AUTO_VECTOR IdVector nodes = {0};
    for (; shown < stacks->stacks.count && (!limit || shown < limit); shown++) {
        const HeapStack *stack = &stacks->stacks.items[shown];
        TRY(list_frames(stacks->slice, stack->node, &nodes));
        size_t count = fits && nodes.count > MOST_FRAMES + 1 ? MOST_FRAMES : nodes.count;
        lines += count + 2 + (count < nodes.count);
        if (fits && shown >= LEAST_STACKS && lines > out->height)
            break;
        is_shortened |= count < nodes.count;
        fputs(shown ? "\n" : "", out->stream);
        print_amount(out, stacks, stack);
        print_frames(out, stacks->slice, &nodes, count);
    }
    size_t left = stacks->stacks.count - shown;
    if (left)
        style_print(out, INK_FAINT, "\n%s and %s more stack%s; --limit 0 shows all\n",
                    style_ellipsis(out), units_count((int64_t)left).text, units_plural(left));
    else if (is_shortened)
        style_print(out, INK_FAINT, "\n--limit 0 shows whole stacks\n");
    if (notes->count && shown)
        fputc('\n', out->stream);
    style_notes(out, notes);
    return NULL;
}

// For writing one stack's frames. `nodes` has the innermost first.
typedef struct {
    const HeapStacks *stacks;
    IdVector *nodes;
    Error **error;
} Rows;

static void write_place(DataWriter *writer, const Slice *slice, uint32_t node)
{
    const Frame *frame = node == NO_ID ? &(Frame){0} : slice_frame(slice, node);
    data_text(writer, "name", node == NO_ID ? "" : name_at(slice, node));
    data_text(writer, "module", node == NO_ID ? "" : module_at(slice, node));
    data_text(writer, "file", profile_text(slice->profile, frame->file));
    data_known(writer, "line", frame->line);
}

static void write_frame(DataWriter *writer, const void *context, uint32_t index)
{
    const Rows *rows = context;
    uint32_t node = rows->nodes->items[rows->nodes->count - 1 - index];
    write_place(writer, rows->stacks->slice, node);
    data_boolean(writer, "inlined", slice_frame(rows->stacks->slice, node)->inlined);
}

static Error *write_stack(DataWriter *writer, const Rows *rows, uint32_t leaf)
{
    const Slice *slice = rows->stacks->slice;
    IdVector *nodes = rows->nodes;
    nodes->count = 0;
    for (uint32_t node = leaf; node != STACK_ROOT; node = slice->nodes.items[node].parent)
        TRY(vector_push(nodes, node));
    SCOPED(buffer_free) Buffer text = {0};
    SCOPED(buffer_free) Buffer scratch = {0};
    for (size_t i = nodes->count; i-- > 0;) {
        buffer_put_text(&text, name_at(slice, nodes->items[i]));
        if (slice_frame(slice, nodes->items[i])->line)
            buffer_put_format(&text, " (%s)", place_text(slice, nodes->items[i], &scratch));
        buffer_put_text(&text, i ? ";" : "");
    }
    data_text(writer, "stack", buffer_text(&text));
    data_list(writer, "frames", nodes->count, write_frame, rows);
    return buffer_check(&text);
}

static void write_row(DataWriter *writer, const void *context, uint32_t index)
{
    const Rows *rows = context;
    const HeapStacks *stacks = rows->stacks;
    const HeapStack *stack =
        index == NO_ID ? &(HeapStack){STACK_ROOT} : &stacks->stacks.items[index];
    write_place(writer, stacks->slice, index == NO_ID ? NO_ID : stack->node);
    data_integer(writer, "bytes", stack->values[type_of(stacks)->bytes]);
    data_integer(writer, "count", stack->values[type_of(stacks)->count]);
    data_decimal(writer, "percent", share_of_whole(stacks, stack));
    data_integer(writer, "alloc_bytes", stack->values[HEAP_ALLOC_BYTES]);
    data_integer(writer, "alloc_count", stack->values[HEAP_ALLOC_COUNT]);
    data_decimal(writer, "percent_of_alloc", share_of_own(stacks, stack));
    if (shows_growth(stacks))
        data_boolean(writer, "significant", is_significant(stacks, stack));
    else
        data_null(writer, "significant");
    if (!*rows->error)
        *rows->error = write_stack(writer, rows, stack->node);
}

Error *heap_stacks_write(const TextOutput *out, TextFormat format, const HeapStacks *stacks,
                         uint64_t limit, const Notes *notes)
{
    if (format == FORMAT_TABLE)
        return write_table(out, stacks, limit, notes);
    const Slice *slice = stacks->slice;
    DataWriter writer;
    data_begin(&writer, out->stream, format);
    data_text(&writer, "metric", profile_text(slice->profile, slice->metric->name));
    data_text(&writer, "unit", units_name(slice->metric->unit));
    data_boolean(&writer, "estimated", slice->metric->is_estimated);
    if (are_leaks(stacks))
        data_boolean(&writer, "at_exit",
                     slice->profile->recording.has_ended && !slice->profile->stretch.to.is_set);
    else
        data_null(&writer, "at_exit");
    data_known(&writer, "short_life_ns", are_leaks(stacks) ? 0 : slice->profile->heap.short_life);
    data_integer(&writer, "bytes", stacks->totals[type_of(stacks)->bytes]);
    data_integer(&writer, "count", stacks->totals[type_of(stacks)->count]);
    AUTO_VECTOR IdVector nodes = {0};
    Error *error = NULL;
    data_main_list(&writer, "rows",
                   limit ? SMALLER(limit, stacks->stacks.count) : stacks->stacks.count, write_row,
                   &(Rows){stacks, &nodes, &error});
    data_notes(&writer, notes);
    Error *at_end = data_end(&writer);
    if (error)
        error_free(at_end);
    return error ? error : at_end;
}
