// The tables of a profile.proto, as the file has them. Samples are left where they lie.
#pragma once

#include "base/cursor.h"
#include "formats/import/import.h"
#include "object/names.h"

// Members that hold strings are indices into the file's table. `at` is an offset, for errors.
typedef struct {
    uint64_t name, unit;
} PprofType;

typedef struct {
    uint64_t id, start, limit, file_offset, file, build_id;
} PprofMapping;

typedef struct {
    uint64_t id, name, symbol, file, start_line;
} PprofFunction;

typedef struct {
    uint64_t function, number;
} PprofLine;

typedef struct {
    uint64_t id, mapping, address;
    size_t at;
    FrameSpan lines; // the innermost first
} PprofLocation;

typedef struct {
    uint64_t key, text, number;
} PprofLabel;

typedef VECTOR(uint64_t) PprofNumbers;

typedef struct {
    PprofNumbers locations, values; // the leaf first
    VECTOR(PprofLabel) labels;
    size_t at;
} PprofSample;

typedef struct {
    Import *import;
    Bytes input;
    VECTOR(PprofType) types;
    TABLE(PprofMapping) mappings;
    TABLE(PprofFunction) functions;
    TABLE(PprofLocation) locations;
    VECTOR(PprofLine) lines;
    VECTOR(Bytes) strings;
    uint32_t *string_ids; // the profile's, or NO_ID until they are asked for
    PprofNumbers comments;
    PprofType period_type;
    uint64_t period, time, duration, default_type, drop_frames, keep_frames;
    size_t highest_string_at; // the field that refers furthest into the strings
    uint64_t highest_string;
} PprofMessage;

bool pprof_message_begins(Bytes input);

// Once it succeeds, every string index in the tables is in range.
MUST_CHECK Error *pprof_message_read(PprofMessage *message);
void pprof_message_free(PprofMessage *message);

// Goes on through the input to the next sample; `sample->at` is SIZE_MAX at the end.
MUST_CHECK Error *pprof_next_sample(PprofMessage *message, Cursor *cursor, PprofSample *sample);
void pprof_sample_free(PprofSample *sample);

MUST_CHECK Error *pprof_string(PprofMessage *message, uint64_t index, StringId *id);

// For what is wrong with the file at that offset.
MUST_CHECK PRINTF_LIKE(3) Error *pprof_fault(const PprofMessage *message, size_t at,
                                             const char *format, ...);

// The index of the item with that id, or NO_ID. Ids usually count up from 1.
#define pprof_find(table, wanted)                                             \
    ((wanted)-1 < (table)->count && (table)->items[(wanted)-1].id == (wanted) \
         ? (uint32_t)((wanted)-1)                                             \
         : table_find_id(table, &(wanted)))
