#include "formats/text/diff.h"

#include "profile/comparison.h"

enum { PERCENT_WIDTH = 7, WIDTH_FOR_BOTH = 100 };

static bool shows_other_cost(const TextOutput *out, const Totals *totals)
{
    return !totals_are_by_task(totals) && (!out->width || out->width >= WIDTH_FOR_BOTH);
}

size_t diff_columns_width(const TextOutput *out, const Totals *totals)
{
    return DIFF_CHANGE_WIDTH + PERCENT_WIDTH + 2 +
           (shows_other_cost(out, totals) ? CHANGE_WIDTH + 1 : 0);
}

void diff_print_change_titles(const TextOutput *out, const char *change)
{
    style_print(out, INK_BOLD, "%*s %*s %*s  ", DIFF_VALUE_WIDTH, "Before", DIFF_VALUE_WIDTH,
                "After", CHANGE_WIDTH - 2, change);
}

void diff_print_titles(const TextOutput *out, const Totals *totals)
{
    bool by_self = totals->order == SORT_SELF && !totals_are_by_task(totals);
    diff_print_change_titles(out, by_self ? "Self +/-" : "Total +/-");
    fprintf(out->stream, "%*s  ", PERCENT_WIDTH, "");
    if (shows_other_cost(out, totals))
        style_print(out, INK_BOLD, "%*s   ", CHANGE_WIDTH - 2, by_self ? "Total +/-" : "Self +/-");
}

void diff_print_change(const TextOutput *out, const Slice *slice, int64_t before, int64_t after)
{
    const int64_t costs[] = {before, after};
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        style_print(out, costs[i] ? INK_PLAIN : INK_FAINT, "%*s ", DIFF_VALUE_WIDTH,
                    units_format_within(slice->metric->unit, costs[i], DIFF_VALUE_WIDTH).text);
    style_change(out, slice, before, after);
}

void diff_print_costs(const TextOutput *out, const Totals *totals, const Group *group)
{
    const Slice *slice = totals->slice;
    int64_t costs[2][2] = {{group->base.self, group->self}, {group->base.total, group->total}};
    const int64_t *first = costs[totals->order != SORT_SELF];
    const int64_t *other = costs[totals->order == SORT_SELF];
    diff_print_change(out, slice, first[0], first[1]);
    // Whether the function itself came or went, not just one of its costs.
    bool is_in_both = group->base.total && group->total;
    style_print(out, style_change_ink(slice, first[0], first[1]), "%*s  ", PERCENT_WIDTH,
                !is_in_both            ? change_percent_text(group->base.total, group->total).text
                : first[0] && first[1] ? change_percent_text(first[0], first[1]).text
                : first[0]             ? "-100%"
                                       : "");
    if (shows_other_cost(out, totals)) {
        style_change(out, slice, other[0], other[1]);
        fputc(' ', out->stream);
    }
}

static void write_change(DataWriter *writer, const Slice *slice, const char *const names[4],
                         int64_t before, int64_t after)
{
    data_integer(writer, names[0], before);
    data_integer(writer, names[1], after);
    data_integer(writer, names[2], change_of(before, after));
    data_boolean(writer, names[3], change_is_significant(slice, before, after));
}

void diff_write_summary(DataWriter *writer, const Slice *slice)
{
    static const char *const names[] = {"before", "after", "change", "significant"};
    write_change(writer, slice, names, slice_base_total(slice), slice_total(slice));
    data_boolean(writer, "normalized", slice->profile->base.is_normalized);
}

void diff_write_fields(DataWriter *writer, const Slice *slice, const Group *group)
{
    static const char *const self[] = {"self_before", "self_after", "self_change",
                                       "self_significant"};
    static const char *const total[] = {"total_before", "total_after", "total_change",
                                        "total_significant"};
    Group row = group ? *group : (Group){.self = 0};
    data_text(writer, "presence", !row.base.total ? "new" : !row.total ? "gone" : "both");
    write_change(writer, slice, self, row.base.self, row.self);
    write_change(writer, slice, total, row.base.total, row.total);
}
