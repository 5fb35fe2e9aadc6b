// Rows of an object's unwind tables: Go's, .eh_frame, then .debug_frame wherever it is kept.
#pragma once

#include "object/cfi_row.h"
#include "object/object.h"

// *found is false where no table covers the address, or its row cannot be understood.
MUST_CHECK Error *object_cfi_row(Object *object, uint64_t address, CfiRow *row, bool *found);

// Whether it is of Go and also holds C code.
bool object_has_cgo(const Object *object);
