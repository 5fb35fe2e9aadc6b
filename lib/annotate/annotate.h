// One function's cost by source line and by instruction, as rows for a view to draw.
#pragma once

#include "disasm/disasm.h"
#include "object/object.h"
#include "profile/notes.h"

typedef enum { ANNOTATE_BOTH, ANNOTATE_SOURCE, ANNOTATE_ASSEMBLY } AnnotateMode;

typedef struct {
    AnnotateMode mode;
    Syntax syntax;
    const ObjectSearch *search;
} AnnotateOptions;

typedef enum {
    ROW_HEADING, // of a function whose lines follow, or of a stretch of machine code
    ROW_SOURCE,
    ROW_INSTRUCTION,
    ROW_GAP, // stands for lines or instructions that are left out
} RowKind;

enum { MOST_LANES = 6 };

// Texts are raw, to be escaped like names, and are never NULL.
typedef struct {
    RowKind kind;
    // Self is of the samples that stopped here; total adds what was called or inlined from here.
    // A source row above instructions has their sums.
    int64_t self, total;
    const char *text;     // "" for a line whose file was not found
    const char *remark;   // a callee; the inlined function of a line; a line that has no row
    bool target_is_named; // the remark is a callee
    const char *file;     // where the source was found, or else as the debug information has it
    uint32_t line;
    uint32_t own_line; // of an instruction: the function's line that it comes from, if inlined too
    uint32_t callee;   // the costliest function that was sampled beneath this row, or NO_ID
    uint32_t jump_row; // where a jump leads, or 0
    uint64_t address;
    uint8_t lanes[MOST_LANES + 1]; // for annotation_draw_jumps
} AnnotationRow;

// Zeroed is empty.
typedef struct {
    VECTOR(AnnotationRow) rows;
    AnnotateMode mode;   // the one asked for, unless the source or the code is missing
    int64_t self, total; // of the function; self includes what was inlined into it
    size_t lane_count;
    size_t hottest_row;
    bool has_newer_source;
    Notes notes; // what could not be shown, and the remedy
    Strings strings;
} Annotation;

// The slice's profile must have been read with lines. A base's samples are left out, as they may
// be of another build.
MUST_CHECK Error *annotate(const Slice *slice, uint32_t function, const AnnotateOptions *options,
                           Annotation *annotation);
void annotation_free(Annotation *annotation);

// The function with the highest self cost among those that have a file, or else among all.
MUST_CHECK Error *annotate_choose_hottest(const Slice *slice, uint32_t *function);

static inline bool annotation_row_is_sum(const Annotation *annotation, const AnnotationRow *row)
{
    return row->kind == ROW_SOURCE && annotation->mode == ANNOTATE_BOTH;
}

// The costliest row after `row` in the order of cost; after the last, or one with none, the first.
size_t annotation_next_hottest(const Annotation *annotation, size_t row);

// The costliest row for one of the function's own lines; the hottest of all if it has none.
size_t annotation_row_of_line(const Annotation *annotation, uint32_t line);

// Appends the row's part of the jump arrows: lane_count + 1 columns, or none if there are no lanes.
void annotation_draw_jumps(const Annotation *annotation, const AnnotationRow *row, bool unicode,
                           Buffer *out);
