// Unwind rows from Go's table. Written once for each kind of CPU.
#pragma once

#include "object/cfi_row.h"
#include "object/go_table.h"

bool go_cfi_row(const GoTable *table, uint64_t address, CfiRow *row);
