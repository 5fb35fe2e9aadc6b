#include "base/toml.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define KEY_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" DIGITS "_-"

enum { MOST_KEYS = 1000 };

typedef struct {
    Toml *toml;
    const char *at; // in a text that ends in a NUL
    TextList keys;
    Buffer value;
} Reader;

void toml_free(Toml *toml)
{
    vector_free(&toml->entries);
    arena_free(&toml->texts);
}

static bool take(Reader *reader, const char *word)
{
    bool is_next = strncmp(reader->at, word, strlen(word)) == 0;
    reader->at += is_next ? strlen(word) : 0;
    return is_next;
}

static void skip_blanks(Reader *reader)
{
    reader->at += strspn(reader->at, " \t");
}

static bool take_line_end(Reader *reader)
{
    skip_blanks(reader);
    if (*reader->at == '#')
        reader->at += strcspn(reader->at, "\n");
    return take(reader, "\n") || take(reader, "\r\n");
}

static void skip_empty_lines(Reader *reader)
{
    while (take_line_end(reader))
        continue;
}

static Error *read_unicode(Reader *reader, size_t digit_count)
{
    char digits[9] = {0};
    if (strspn(reader->at, DIGITS "abcdefABCDEF") >= digit_count)
        memcpy(digits, reader->at, digit_count);
    unsigned long code = strtoul(digits, NULL, 16);
    if (!code || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return error_new("an escape names no character; write one like \\u00e9");
    reader->at += digit_count;
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (int i = following; i >= 0; i--) {
        uint8_t bits = (uint8_t)(code >> 6 * i);
        uint8_t byte = i == following ? leads[following] | bits : 0x80 | (bits & 0x3f);
        buffer_put(&reader->value, &byte, 1);
    }
    return NULL;
}

static Error *read_escape(Reader *reader)
{
    static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
    if (take(reader, "u"))
        return read_unicode(reader, 4);
    if (take(reader, "U"))
        return read_unicode(reader, 8);
    const char *letter = *reader->at ? strchr(letters, *reader->at) : NULL;
    if (!letter)
        return error_new("a string has an unknown escape; double the backslash");
    buffer_put(&reader->value, &meanings[letter - letters], 1);
    reader->at++;
    return NULL;
}

static Error *read_string(Reader *reader)
{
    if (take(reader, "\"\"\"") || take(reader, "'''"))
        return error_new("strings of several lines are not read; use one pair of quotes");
    char quote = *reader->at++;
    while (*reader->at != quote) {
        if ((uint8_t)*reader->at < ' ' && *reader->at != '\t')
            return error_new("a string does not end; close its quotes");
        if (quote == '"' && take(reader, "\\"))
            TRY(read_escape(reader));
        else
            buffer_put(&reader->value, reader->at++, 1);
    }
    reader->at++;
    return NULL;
}

static bool take_digits(Reader *reader)
{
    const char *start = reader->at;
    while (isdigit((uint8_t)*reader->at)) {
        buffer_put(&reader->value, reader->at++, 1);
        reader->at += *reader->at == '_' && isdigit((uint8_t)reader->at[1]);
    }
    return reader->at != start;
}

static bool take_and_keep(Reader *reader, const char *word)
{
    bool is_next = take(reader, word);
    buffer_put_text(&reader->value, is_next ? word : "");
    return is_next;
}

static bool take_bare_value(Reader *reader)
{
    if (take_and_keep(reader, "true") || take_and_keep(reader, "false"))
        return true;
    if (!take(reader, "+"))
        take_and_keep(reader, "-");
    return take_digits(reader) && (!take_and_keep(reader, ".") || take_digits(reader));
}

static Error *read_value(Reader *reader, const char *key)
{
    buffer_clear(&reader->value);
    if (*reader->at == '"' || *reader->at == '\'')
        TRY(read_string(reader));
    else if (!take_bare_value(reader) || !strchr(" \t\r\n#,]", *reader->at))
        return error_new("the value is no string, decimal number or boolean; put it in quotes");
    const char *text = buffer_text(&reader->value);
    TRY(buffer_check(&reader->value));
    const char *value = arena_copy(&reader->toml->texts, text, strlen(text));
    return value ? vector_push(&reader->toml->entries, (TomlEntry){key, value}) : error_no_memory();
}

static Error *read_array(Reader *reader, const char *key)
{
    for (skip_empty_lines(reader); !take(reader, "]"); skip_empty_lines(reader)) {
        TRY(read_value(reader, key));
        skip_empty_lines(reader);
        if (!take(reader, ",") && *reader->at != ']')
            return error_new("an array does not end; add a comma or a ]");
    }
    return NULL;
}

static Error *read_key(Reader *reader)
{
    if (*reader->at == '[')
        return error_new("tables are not read; put every key at the top");
    size_t size = strspn(reader->at, KEY_CHARACTERS);
    const char *key = arena_copy(&reader->toml->texts, reader->at, size);
    if (!key)
        return error_no_memory();
    reader->at += size;
    skip_blanks(reader);
    if (!size || !take(reader, "="))
        return error_new("this is no setting; write KEY = VALUE, with no quotes or dots in KEY");
    VECTOR_EACH (known, &reader->keys)
        if (strcmp(*known, key) == 0)
            return error_new("the key was given before; give it once");
    if (reader->keys.count == MOST_KEYS)
        return error_new("there are over %d keys; check that this is the right file", MOST_KEYS);
    return vector_push(&reader->keys, key);
}

static Error *read_entries(Reader *reader)
{
    for (skip_empty_lines(reader); *reader->at; skip_empty_lines(reader)) {
        TRY(read_key(reader));
        const char *key = *vector_last(&reader->keys);
        skip_blanks(reader);
        TRY(take(reader, "[") ? read_array(reader, key) : read_value(reader, key));
        if (!take_line_end(reader) && *reader->at)
            return error_new("more follows the value; put each key on a line of its own");
    }
    return NULL;
}

Error *toml_parse(Toml *toml, Bytes bytes)
{
    if (!bytes.size)
        return NULL;
    const char *text = arena_copy(&toml->texts, bytes.data, bytes.size);
    if (!text)
        return error_no_memory();
    if (strlen(text) != bytes.size)
        return error_new("it is not text; write it in UTF-8");
    Reader reader = {toml, text};
    Error *error = read_entries(&reader);
    vector_free(&reader.keys);
    buffer_free(&reader.value);
    size_t line = 1;
    for (; text < reader.at; text++)
        line += *text == '\n';
    return error_wrap(error, "line %zu", line);
}
