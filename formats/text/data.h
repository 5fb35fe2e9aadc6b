// Writes named values as JSON or CSV, so that a view lists its fields once for both.
//
// JSON is one object. CSV holds only the rows of the view's main list, under a header made from
// the names in the first row; other values are left out of it.
#pragma once

#include "formats/text/style.h"

typedef struct {
    FILE *stream;
    TextFormat format;
    int depth;          // 1 in the object, 2 in a list, 3 in a row
    bool needs_comma;   // something precedes at this depth
    bool in_main_list;  // CSV is being written
    bool is_header_row; // CSV: this row gives names, not values
    Buffer scratch;
} DataWriter;

// Writes the fields of one row. `index` is NO_ID for CSV's header, whose values are ignored.
typedef void DataRow(DataWriter *writer, const void *context, uint32_t index);

void data_begin(DataWriter *writer, FILE *stream, TextFormat format);
MUST_CHECK Error *data_end(DataWriter *writer);

// An empty text is null.
void data_text(DataWriter *writer, const char *name, const char *text);
void data_integer(DataWriter *writer, const char *name, int64_t value);
// Null for 0.
void data_known(DataWriter *writer, const char *name, uint64_t value);
void data_decimal(DataWriter *writer, const char *name, double value);
void data_boolean(DataWriter *writer, const char *name, bool value);
void data_null(DataWriter *writer, const char *name);
void data_notes(DataWriter *writer, const Notes *notes);

void data_list(DataWriter *writer, const char *name, size_t count, DataRow *row,
               const void *context);
void data_main_list(DataWriter *writer, const char *name, size_t count, DataRow *row,
                    const void *context);
