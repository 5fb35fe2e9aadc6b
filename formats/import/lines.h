// Reads text as people save it, line by line and word by word, for every format that is text.
#pragma once

#include "base/buffer.h"

enum { LONGEST_LINE = 16 << 20 };

// Text with the byte order mark of UTF-16 becomes UTF-8 in `storage`. Other input stays as it is.
MUST_CHECK Error *lines_decode(Bytes *input, Buffer *storage);

typedef struct {
    Bytes input;
    size_t offset; // of the next line
    size_t number; // of the current one, from 1
    Bytes text;    // without its ending, a byte order mark, or blanks at either end
    char indent;   // the blank that it began with, or 0
    char ending;
    bool has_nul;
} Lines;

Lines lines_over(Bytes input);

// Moves to the next line that is not blank. False at the end.
bool lines_next(Lines *lines);

// The same, and passes over comments too.
bool lines_next_data(Lines *lines);

// Fails if the current line is too long or is not text.
MUST_CHECK Error *lines_check(const Lines *lines);

static inline bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline Bytes bytes_before(Bytes text, size_t end)
{
    return (Bytes){text.data, end};
}

static inline Bytes bytes_from(Bytes text, size_t start)
{
    return (Bytes){text.data + start, text.size - start};
}

static inline bool bytes_are(Bytes text, const char *word)
{
    return bytes_equal(text, (Bytes){(const uint8_t *)word, strlen(word)});
}

static inline bool bytes_start_with(Bytes text, const char *start)
{
    return text.size >= strlen(start) && bytes_are(bytes_before(text, strlen(start)), start);
}

static inline bool bytes_end_with(Bytes text, const char *end)
{
    return text.size >= strlen(end) && bytes_are(bytes_from(text, text.size - strlen(end)), end);
}

// These remove it if it is there.
bool bytes_take_start(Bytes *text, const char *start);
bool bytes_take_end(Bytes *text, const char *end);

Bytes bytes_trim(Bytes text);

// These remove a word and the blanks beside it. It is empty if there is none.
Bytes words_take_first(Bytes *text);
Bytes words_take_last(Bytes *text);

// Removes what comes before the separator, and the separator; or everything.
Bytes words_take_until(Bytes *text, char separator);

// False unless the whole word is such a number, and fits. "0x" is optional.
bool word_to_decimal(Bytes word, uint64_t *value);
bool word_to_hex(Bytes word, uint64_t *value);

// The start of the text, for a message: word_quote(text).text.
typedef struct {
    char text[48];
} Quote;

Quote word_quote(Bytes text);
