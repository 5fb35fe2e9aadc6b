// The rows of a report that compares with a base.
#pragma once

#include "formats/text/data.h"
#include "profile/totals.h"

// The columns before a row's name: the cost that the rows are sorted by, before and after, its
// change, and where there is room the change in the other cost.
enum { DIFF_VALUE_WIDTH = 9, DIFF_CHANGE_WIDTH = 2 * (DIFF_VALUE_WIDTH + 1) + CHANGE_WIDTH };

// The cost before, the cost after and the change, which together are DIFF_CHANGE_WIDTH wide.
void diff_print_change_titles(const TextOutput *out, const char *change);
void diff_print_change(const TextOutput *out, const Slice *slice, int64_t before, int64_t after);

size_t diff_columns_width(const TextOutput *out, const Totals *totals);
void diff_print_titles(const TextOutput *out, const Totals *totals);
void diff_print_costs(const TextOutput *out, const Totals *totals, const Group *group);

// The fields of the whole, and of one row. `group` is NULL for CSV's header.
void diff_write_summary(DataWriter *writer, const Slice *slice);
void diff_write_fields(DataWriter *writer, const Slice *slice, const Group *group);
