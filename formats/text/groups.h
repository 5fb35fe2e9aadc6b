// The columns that say which group a row of totals is about: a function, a line, a thread...
#pragma once

#include "formats/text/data.h"
#include "profile/totals.h"

// In a table: an optional narrow column (the module, or the id), then the name.
typedef struct {
    const Totals *totals;
    size_t side_width, name_width;
} GroupColumns;

// Sized for the first `row_count` groups, after `used` columns of other things.
GroupColumns group_columns(const TextOutput *out, const Totals *totals, size_t row_count,
                           size_t used);
void group_print_titles(const TextOutput *out, const GroupColumns *columns);
void group_print(const TextOutput *out, const GroupColumns *columns, const Group *group);

// The same as fields. `group` is NULL for CSV's header.
void group_write_fields(DataWriter *writer, const Totals *totals, const Group *group);

// Indexed by Grouping, and ending in NULL.
extern const char *const GROUPING_NAMES[];
