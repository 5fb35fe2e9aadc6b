#include "formats/text/report.h"

#include "formats/text/call_columns.h"
#include "formats/text/diff.h"
#include "formats/text/groups.h"
#include "formats/text/heap.h"
#include "formats/text/syscall_columns.h"
#include "formats/text/waits.h"

enum {
    LEAST_ROWS = 3,
    POINTER_LINES = 2,
    FRAME_LINES = 8, // the heading, titles, the count of further rows, gaps and the next prompt
};

static size_t cost_column_count(const Totals *totals)
{
    return totals->slice->metric->calls ? 0 : totals_are_by_task(totals) ? 1 : 2;
}

static void print_titles(const TextOutput *out, const Totals *totals)
{
    if (cost_column_count(totals) > 1)
        style_print(out, INK_BOLD, "%*s  ", COST_WIDTH, "Self");
    if (cost_column_count(totals))
        style_print(out, INK_BOLD, "%*s  ", COST_WIDTH, "Total");
}

static void print_costs(const TextOutput *out, const Totals *totals, const Group *group)
{
    for (size_t column = 0; column < cost_column_count(totals); column++) {
        style_cost(out, totals->slice, column ? group->total : group->self);
        fputs("  ", out->stream);
    }
}

static bool points_to_heap(const Slice *slice)
{
    return slice->profile->heap.is_recorded && !slice->metric->heap;
}

static void write_table(const TextOutput *out, const Totals *totals, size_t count,
                        const Chart *chart, const Waits *waits, const Notes *notes)
{
    bool compares = totals->slice->profile->base.is_present;
    size_t used =
        compares ? diff_columns_width(out, totals) : cost_column_count(totals) * (COST_WIDTH + 2);
    used += syscall_columns_width(totals);
    CallColumns calls = call_columns(out, totals, count, used);
    GroupColumns columns = group_columns(out, totals, count, used + calls.width);
    style_heading(out, totals->slice);
    heap_print_chart(out, chart, totals->slice->profile);
    waits_print(out, totals->slice, waits);
    bool has_table = count || !totals->slice->metric->calls; // the notes say why there is no call
    if (has_table) {
        (compares ? diff_print_titles : print_titles)(out, totals);
        syscall_columns_print(out, totals, NULL);
        call_columns_print_titles(out, &calls);
        group_print_titles(out, &columns);
        fputc('\n', out->stream);
    }
    for (size_t i = 0; i < count; i++) {
        const Group *group = &totals->groups.items[i];
        (compares ? diff_print_costs : print_costs)(out, totals, group);
        syscall_columns_print(out, totals, group);
        call_columns_print(out, &calls, group);
        group_print(out, &columns, group);
        fputc('\n', out->stream);
    }
    if (count < totals->groups.count)
        style_print(out, INK_FAINT, "%s and %s more; --limit 0 shows all\n", style_ellipsis(out),
                    units_count((int64_t)(totals->groups.count - count)).text);
    if (has_table && (notes->count || points_to_heap(totals->slice)))
        fputc('\n', out->stream);
    if (points_to_heap(totals->slice))
        heap_print_pointer(out, totals->slice->profile);
    style_notes(out, notes);
}

static void write_row(DataWriter *writer, const void *context, uint32_t index)
{
    const Totals *totals = context;
    const Group *group = index == NO_ID ? NULL : &totals->groups.items[index];
    int64_t self = group ? group->self : 0, total = group ? group->total : 0;
    group_write_fields(writer, totals, group);
    if (totals->slice->profile->base.is_present) {
        diff_write_fields(writer, totals->slice, group);
        return;
    }
    data_integer(writer, "self", self);
    data_decimal(writer, "self_percent", units_percent(self, slice_total(totals->slice)));
    data_integer(writer, "total", total);
    data_decimal(writer, "total_percent", units_percent(total, slice_total(totals->slice)));
    syscall_columns_write(writer, totals, group);
    call_columns_write(writer, totals, group);
}

// The chart and the lesser waits give way before the heading would scroll off.
static size_t fit_rows(const TextOutput *out, const Totals *totals, const Notes *notes,
                       Chart *chart, Waits *waits)
{
    const Slice *slice = totals->slice;
    size_t taken =
        FRAME_LINES + style_notes_height(out, notes) + (points_to_heap(slice) ? POINTER_LINES : 0);
    // The frame has one line to spare.
    size_t needed = taken - 1 + SMALLER(LEAST_ROWS, totals->groups.count);
    if (needed + heap_chart_lines(chart, slice->profile) > out->height)
        chart->height = 0;
    while (waits->count > LEAST_ROWS && needed + waits_line_count(waits) > out->height)
        waits->count--;
    taken += heap_chart_lines(chart, slice->profile) + waits_line_count(waits);
    return LARGER(out->height, taken + LEAST_ROWS) - taken;
}

Error *report_write(const TextOutput *out, TextFormat format, const Totals *totals, uint64_t limit,
                    const Notes *notes)
{
    const Slice *slice = totals->slice;
    SCOPED(chart_free) Chart chart = {0};
    if (format == FORMAT_TABLE)
        TRY(heap_plan_chart(out, slice, &chart));
    AUTO_TABLE Waits waits = {0};
    if (format == FORMAT_TABLE && totals->grouping == BY_FUNCTION)
        TRY(waits_collect(slice, &waits));
    if (limit == REPORT_FIT && format == FORMAT_TABLE && out->height)
        limit = fit_rows(out, totals, notes, &chart, &waits);
    size_t count = limit ? SMALLER(limit, totals->groups.count) : totals->groups.count;
    if (format == FORMAT_TABLE) {
        write_table(out, totals, count, &chart, &waits, notes);
        return NULL;
    }
    DataWriter writer;
    data_begin(&writer, out->stream, format);
    data_text(&writer, "metric", profile_text(slice->profile, slice->metric->name));
    data_text(&writer, "unit", units_name(slice->metric->unit));
    data_boolean(&writer, "estimated", slice->metric->is_estimated);
    data_text(&writer, "by", GROUPING_NAMES[totals->grouping]);
    if (slice->profile->base.is_present)
        diff_write_summary(&writer, slice);
    else
        data_integer(&writer, "total", slice_total(slice));
    data_main_list(&writer, "rows", count, write_row, totals);
    if (slice->metric->heap) {
        heap_write_timeline(&writer, slice->profile);
        heap_write_snapshots(&writer, slice->profile);
    }
    data_notes(&writer, notes);
    return data_end(&writer);
}
