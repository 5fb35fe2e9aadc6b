// The words of a replay's lines, for every view that shows them.
#pragma once

#include "profile/sequence.h"

enum { CALL_DURATION_WIDTH = 11, CALL_MOMENT_WIDTH = 13 };

typedef struct {
    const Profile *profile;
    size_t name_width;
    const char *ellipsis;
    Strings names; // escaped and fitted, once for each function
    IdVector name_ids;

    // Of the last line, ready to show. Either may be empty.
    Buffer code;   // such as: f(1) = 3;
    Buffer remark; // such as: /* f: unfinished */
} CallText;

void call_text_free(CallText *text);
MUST_CHECK Error *call_text_set(CallText *text, const CallLine *line);

// Very deep calls start again from the left, after their depth.
typedef struct {
    ShortText depth; // such as "<41> ", or empty
    size_t spaces;
} CallIndent;

CallIndent call_indent(uint32_t level);

// "123 ns" or "12.345 ms"; the units are of one width.
ShortText call_duration_text(uint64_t ns);

// Seconds, to the ns: "1.000123456".
ShortText call_moment_text(uint64_t ns);
