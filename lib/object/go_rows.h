// Unwind rows from Go's table.
#pragma once

#include "object/cfi_row.h"
#include "object/go_table.h"

bool go_cfi_row(const GoTable *table, uint64_t address, CfiRow *row);

// The first is from the stack pointer, the others from the CFA; they are 0 for what is not saved.
typedef struct {
    int32_t cfa_offset, return_offset, frame_pointer_offset;
} GoFrameLayout;

// For a frame of the size that the table gives. Written once for each kind of CPU.
GoFrameLayout go_frame_layout(int32_t size);
