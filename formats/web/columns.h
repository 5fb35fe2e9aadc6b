// Long lists of numbers, packed beside the JSON that refers to them.
//
// A column is varints, after division by the numbers' greatest common factor, and in zigzag if any
// is negative. In the JSON it is [offset, factor, 1 if zigzag]. A column of zeros has factor 0 and
// no bytes, and columns with equal bytes, such as those of cpu and samples, are stored once.
#pragma once

#include "base/buffer.h"

typedef VECTOR(int64_t) Numbers;

typedef struct {
    size_t offset, size;
} ColumnPlace;

// Zeroed is empty.
typedef struct {
    Buffer bytes;
    VECTOR(ColumnPlace) places;
} Columns;

void columns_free(Columns *columns);

// Also puts the member `key` in the JSON.
MUST_CHECK Error *columns_put(Columns *columns, Buffer *json, const char *key,
                              const Numbers *numbers);
