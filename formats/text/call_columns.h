// The columns that traced calls add to a list of totals.
#pragma once

#include "formats/text/data.h"
#include "profile/totals.h"

enum { CALL_COLUMN_COUNT = 6 + DURATION_COUNT };

typedef struct {
    const Totals *totals;
    size_t widths[CALL_COLUMN_COUNT]; // 0 where it is left out
    size_t width;                     // of them all, with their gaps
} CallColumns;

// Those that fit after `used` columns. For a metric of calls they take the place of the usual ones.
CallColumns call_columns(const TextOutput *out, const Totals *totals, size_t row_count,
                         size_t used);
void call_columns_print_titles(const TextOutput *out, const CallColumns *columns);
void call_columns_print(const TextOutput *out, const CallColumns *columns, const Group *group);

// The same as fields. `group` is NULL for CSV's header.
void call_columns_write(DataWriter *writer, const Totals *totals, const Group *group);
