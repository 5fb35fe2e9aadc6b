#include "formats/import/lines.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

Error *lines_decode(Bytes *input, Buffer *storage)
{
    if (!bytes_start_with(*input, "\xff\xfe") && !bytes_start_with(*input, "\xfe\xff"))
        return NULL;
    TRY(vector_reserve(&storage->bytes, input->size / 2 * 3));
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_from_errno(errno, "cannot convert UTF-16");
    char *from = (char *)input->data, *to = (char *)storage->bytes.items;
    size_t left = input->size, room = storage->bytes.capacity;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (left)
        return error_new("the UTF-16 text is damaged at offset %zu; save it again, as UTF-8",
                         input->size - left);
    storage->bytes.count = storage->bytes.capacity - room;
    *input = buffer_bytes(storage);
    return NULL;
}

Lines lines_over(Bytes input)
{
    size_t start = SMALLER(input.size, (size_t)LONGEST_LINE);
    bool has_newline = start && memchr(input.data, '\n', start);
    return (Lines){input, .ending = has_newline ? '\n' : '\r',
                   .has_nul = input.size && memchr(input.data, 0, input.size)};
}

bool lines_next(Lines *lines)
{
    while (lines->offset < lines->input.size) {
        Bytes rest = bytes_from(lines->input, lines->offset);
        Bytes text = words_take_until(&rest, lines->ending);
        lines->offset = lines->input.size - rest.size;
        lines->number++;
        // Files that were joined have a mark at each one's start.
        bytes_take_start(&text, "\xef\xbb\xbf");
        while (text.size &&
               (text.data[text.size - 1] == '\r' || is_blank(text.data[text.size - 1])))
            text.size--;
        if (!text.size)
            continue;
        lines->indent = (char)(is_blank(*text.data) ? *text.data : 0);
        lines->text = bytes_trim(text);
        return true;
    }
    return false;
}

bool lines_next_data(Lines *lines)
{
    while (lines_next(lines))
        if (*lines->text.data != '#')
            return true;
    return false;
}

Error *lines_check(const Lines *lines)
{
    if (lines->text.size > LONGEST_LINE)
        return error_new("the line is longer than %d MiB, which is the limit; shorten it",
                         LONGEST_LINE >> 20);
    if (lines->has_nul && memchr(lines->text.data, 0, lines->text.size))
        return error_new("a NUL byte shows that the text is damaged; make the file again");
    return NULL;
}

bool bytes_take_start(Bytes *text, const char *start)
{
    bool is_there = bytes_start_with(*text, start);
    if (is_there)
        *text = bytes_from(*text, strlen(start));
    return is_there;
}

bool bytes_take_end(Bytes *text, const char *end)
{
    bool is_there = bytes_end_with(*text, end);
    if (is_there)
        text->size -= strlen(end);
    return is_there;
}

Bytes bytes_trim(Bytes text)
{
    while (text.size && is_blank(*text.data))
        text = bytes_from(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

Bytes words_take_first(Bytes *text)
{
    Bytes all = bytes_trim(*text);
    size_t end = 0;
    while (end < all.size && !is_blank(all.data[end]))
        end++;
    *text = bytes_trim(bytes_from(all, end));
    return bytes_before(all, end);
}

Bytes words_take_last(Bytes *text)
{
    Bytes all = bytes_trim(*text);
    size_t start = all.size;
    while (start && !is_blank(all.data[start - 1]))
        start--;
    *text = bytes_trim(bytes_before(all, start));
    return bytes_from(all, start);
}

Bytes words_take_until(Bytes *text, char separator)
{
    const uint8_t *found = memchr(text->data, separator, text->size);
    Bytes taken = found ? bytes_before(*text, (size_t)(found - text->data)) : *text;
    *text = bytes_from(*text, taken.size + (found != NULL));
    return taken;
}

bool word_to_decimal(Bytes word, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < word.size; i++)
        if (!is_digit(word.data[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, word.data[i] - '0', &sum))
            return false;
    *value = sum;
    return word.size;
}

bool word_to_hex(Bytes word, uint64_t *value)
{
    bytes_take_start(&word, "0x");
    uint64_t sum = 0;
    for (size_t i = 0; i < word.size; i++) {
        uint8_t byte = word.data[i], letter = (byte | 0x20) - 'a';
        if ((!is_digit(byte) && letter >= 6) || sum >> 60)
            return false;
        sum = sum << 4 | (is_digit(byte) ? byte - '0' : letter + 10);
    }
    *value = sum;
    return word.size;
}

Quote word_quote(Bytes text)
{
    enum { SHOWN = 40 };
    Quote quote;
    snprintf(quote.text, sizeof quote.text, "'%.*s%s'", (int)SMALLER(text.size, (size_t)SHOWN),
             (const char *)text.data, text.size > SHOWN ? "..." : "");
    return quote;
}
