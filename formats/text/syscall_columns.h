// The columns that show the other two figures of system calls beside the chosen one.
#pragma once

#include "formats/text/data.h"
#include "profile/totals.h"

size_t syscall_columns_width(const Totals *totals);

// `group` is NULL for the titles, and for CSV's header.
void syscall_columns_print(const TextOutput *out, const Totals *totals, const Group *group);
void syscall_columns_write(DataWriter *writer, const Totals *totals, const Group *group);
