#include "formats/text/call_columns.h"

typedef enum {
    TOTAL_SHARE,
    TOTAL,
    SELF_SHARE,
    SELF,
    CALLS_SHARE,
    CALLS,
    FIRST_DURATION,
} Column;

enum { GAP = 2, LEAST_FOR_NAME = 18 };

static const struct {
    const char *title, *field;
    TotalsOrder order;
} kinds[CALL_COLUMN_COUNT] = {
    {""},
    {"Total", "total_ns", SORT_TOTAL_TIME},
    {""},
    {"Self", "self_ns", SORT_SELF_TIME},
    {""},
    {"Calls", "calls", SORT_CALLS},
    {"Min", "min_ns", SORT_MIN},
    {"Mean", "mean_ns", SORT_MEAN},
    {"Median", "median_ns", SORT_MEDIAN},
    {"P99", "p99_ns", SORT_P99},
    {"Max", "max_ns", SORT_MAX},
};

static bool is_share(size_t column)
{
    return !kinds[column].field;
}

static bool applies(const Totals *totals, size_t column)
{
    const Slice *slice = totals->slice;
    if (!slice->calls.count)
        return false;
    if (column >= FIRST_DURATION)
        return totals->has_durations;
    if (column >= CALLS_SHARE)
        return column == CALLS || slice->metric->calls == CALL_COUNT;
    return slice_has_call_times(slice) && (column <= TOTAL || !totals_are_by_task(totals)) &&
           (!is_share(column) || slice->metric->calls == CALL_TIME);
}

static int64_t value_of(const Group *group, size_t column)
{
    return column >= FIRST_DURATION ? group->durations[column - FIRST_DURATION]
           : column >= CALLS_SHARE  ? group->calls.count
           : column >= SELF_SHARE   ? group->calls.self
                                    : group->calls.total;
}

static double share_of(const Totals *totals, const Group *group, size_t column)
{
    return units_percent(value_of(group, column), slice_total(totals->slice));
}

static ShortText text_of(const Totals *totals, const Group *group, size_t column)
{
    ShortText text = {""};
    int64_t value = value_of(group, column);
    if (is_share(column))
        snprintf(text.text, sizeof text.text, "%.1f%%", share_of(totals, group, column));
    else if (column == CALLS ? value != 0 : column < FIRST_DURATION || group->is_timed)
        text = units_format(column == CALLS ? UNIT_COUNT : UNIT_NANOSECONDS, value);
    return text;
}

// A share stands close to its value.
static size_t gap_after(size_t column)
{
    return is_share(column) ? 1 : GAP;
}

CallColumns call_columns(const TextOutput *out, const Totals *totals, size_t row_count, size_t used)
{
    static const uint8_t least_missed_first[] = {
        TOTAL_SHARE,
        SELF_SHARE,
        CALLS_SHARE,
        FIRST_DURATION + DURATION_MIN,
        FIRST_DURATION + DURATION_MEDIAN,
        FIRST_DURATION + DURATION_P99,
        FIRST_DURATION + DURATION_MAX,
        FIRST_DURATION + DURATION_MEAN,
    };
    CallColumns columns = {totals};
    for (size_t column = 0; column < CALL_COLUMN_COUNT; column++) {
        if (!applies(totals, column))
            continue;
        size_t width = LARGER(strlen(kinds[column].title), 1);
        for (size_t row = 0; row < row_count; row++) {
            ShortText text = text_of(totals, &totals->groups.items[row], column);
            width = LARGER(width, strlen(text.text));
        }
        columns.widths[column] = width;
        columns.width += width + gap_after(column);
    }
    for (size_t i = 0; out->width && i < COUNT_OF(least_missed_first); i++) {
        size_t column = least_missed_first[i];
        bool is_sorted_by = !is_share(column) && kinds[column].order == totals->order;
        if (used + columns.width + LEAST_FOR_NAME <= out->width || !columns.widths[column] ||
            is_sorted_by)
            continue;
        columns.width -= columns.widths[column] + gap_after(column);
        columns.widths[column] = 0;
    }
    return columns;
}

void call_columns_print_titles(const TextOutput *out, const CallColumns *columns)
{
    for (size_t column = 0; column < CALL_COLUMN_COUNT; column++)
        if (columns->widths[column])
            style_print(out, INK_BOLD, "%*s%*s", (int)columns->widths[column], kinds[column].title,
                        (int)gap_after(column), "");
}

void call_columns_print(const TextOutput *out, const CallColumns *columns, const Group *group)
{
    for (size_t column = 0; column < CALL_COLUMN_COUNT; column++) {
        if (!columns->widths[column])
            continue;
        Ink ink =
            is_share(column) ? style_heat(share_of(columns->totals, group, column)) : INK_PLAIN;
        style_print(out, ink, "%*s%*s", (int)columns->widths[column],
                    text_of(columns->totals, group, column).text, (int)gap_after(column), "");
    }
}

void call_columns_write(DataWriter *writer, const Totals *totals, const Group *group)
{
    for (size_t column = 0; column < CALL_COLUMN_COUNT; column++) {
        if (is_share(column) || !applies(totals, column))
            continue;
        if (group && (column < FIRST_DURATION || group->is_timed))
            data_integer(writer, kinds[column].field, value_of(group, column));
        else
            data_null(writer, kinds[column].field);
    }
}
