// How text meant for people may look, and the pieces that every such view shares.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "profile/notes.h"

typedef struct {
    FILE *stream;
    size_t width, height; // 0 is no limit, as in a pipe
    bool color, unicode;
} TextOutput;

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } TextFormat;

typedef enum { INK_PLAIN, INK_BOLD, INK_FAINT, INK_HOT, INK_WARM, INK_GOOD, INK_KERNEL } Ink;

// The columns that style_cost and style_change take.
enum { COST_WIDTH = 17, CHANGE_WIDTH = 12 };

// What makes a terminal change to it.
const char *style_ink_code(Ink ink);

PRINTF_LIKE(3) void style_print(const TextOutput *out, Ink ink, const char *format, ...);

// Prints untrusted text, escaped, in at most `width` columns (0: any). Returns the columns used.
size_t style_name(const TextOutput *out, Ink ink, const char *text, size_t width);

// A function's label, coloured by kind and marked if inlined.
void style_function(const TextOutput *out, const Profile *profile, uint32_t function, bool inlined,
                    size_t width);

void style_pad(const TextOutput *out, size_t used, size_t width);

// The columns left on a line after `used`: 0 for no limit, and never too few to be of use.
size_t style_room(const TextOutput *out, size_t used);

const char *style_ellipsis(const TextOutput *out);

Ink style_heat(double percent);

// A share of the slice and its value: " 23.1%    1.11 s".
void style_cost(const TextOutput *out, const Slice *slice, int64_t value);

// "+12.3 ms *": red for more and green for less where it is beyond noise, and marked so.
void style_change(const TextOutput *out, const Slice *slice, int64_t before, int64_t after);
Ink style_change_ink(const Slice *slice, int64_t before, int64_t after);

// The command, then what was measured and how much of it is selected, then an empty line.
void style_heading(const TextOutput *out, const Slice *slice);

// A label and untrusted text, unless that is empty. The line is left whole, since people copy paths
// and build IDs from it.
PRINTF_LIKE(3) void style_fact(const TextOutput *out, const char *label, const char *format, ...);

// Prints escaped text, breaking at spaces. It starts in column `indent`, and so does each line.
void style_paragraph(const TextOutput *out, const char *text, size_t indent);

// Each note as a paragraph, wrapped to the width.
void style_notes(const TextOutput *out, const Notes *notes);

// At least as many lines as style_notes takes.
size_t style_notes_height(const TextOutput *out, const Notes *notes);
