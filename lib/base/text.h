// Names come from the target and may hold any bytes. These make them safe to show.
#pragma once

#include "base/buffer.h"

typedef struct {
    uint32_t code; // the code point, or the byte itself where `valid` is false
    uint8_t size;  // in bytes
    bool valid;    // well-formed UTF-8
} Character;

// The character at the start of a non-empty string.
Character text_decode(const char *text);

// False for invalid bytes, control codes and the characters that reorder or break lines.
bool text_is_printable(Character character);

// Appends the text with each unprintable byte written as \xNN. The result is valid UTF-8 on one
// line, and holds nothing that a terminal acts on or that XML forbids.
void text_escape(Buffer *out, const char *text);

// The terminal columns that escaped text takes.
size_t text_width(const char *text);
size_t text_character_width(Character character);

// Appends the text, escaped and at most `width` columns wide, and returns its width. Template
// arguments give way first, the innermost before the others, then parameters, inner scopes, and
// then the middle.
size_t text_fit(Buffer *out, const char *text, size_t width, const char *ellipsis);

// The same for text that is no name, such as a line of source: its end gives way.
size_t text_clip(Buffer *out, const char *text, size_t width, const char *ellipsis);

// Appends the word, in quotes if a shell would need them.
void text_quote_for_shell(Buffer *out, const char *word);

// Appends the text between quotes, escaped as in C, so that it cannot pass for the line around it.
void text_quote_for_c(Buffer *out, Bytes text, char quote);

// The same for data that need not be text: it is put in double quotes, and only ASCII is kept.
void text_quote_bytes(Buffer *out, Bytes bytes);

// "std::map::find" for "std::map<int, long>::find". The result lies in `scratch`.
const char *text_without_templates(Buffer *scratch, const char *name);

// For a name that was copied from the screen: the part after the last scope that text_fit left out,
// without template arguments. A name with no ellipsis is returned as it is.
const char *text_unshortened(Buffer *scratch, const char *name);
