#include "capture/value_specs.h"

#include <ctype.h>

#include "object/convention.h"

enum { HIGHEST_NUMBER = 100, MOST_BITS = 128 };

static const struct {
    char letter;
    uint8_t size;
    ValueFormat format;
    ValueTake take;
} formats[] = {
    {'d', 8, VALUE_SIGNED, TAKE_SIGNED},        {'i', 8, VALUE_SIGNED, TAKE_SIGNED},
    {'u', 8, VALUE_UNSIGNED, TAKE_UNSIGNED},    {'x', 8, VALUE_HEX, TAKE_UNSIGNED},
    {'o', 8, VALUE_OCTAL, TAKE_UNSIGNED},       {'s', 8, VALUE_STRING, TAKE_STRING},
    {'S', 8, VALUE_STRING, TAKE_STRING_OBJECT}, {'c', 1, VALUE_CHAR, TAKE_UNSIGNED},
    {'f', 8, VALUE_FLOAT, TAKE_FLOAT},          {'p', 8, VALUE_POINTER, TAKE_UNSIGNED},
};

static bool skip(const char **text, const char *word)
{
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

// 0 if there is none, or it is too high.
static uint32_t read_number(const char **text, uint32_t highest)
{
    uint32_t number = 0;
    for (; isdigit((uint8_t) * *text); ++*text)
        number = SMALLER(number * 10 + (uint32_t)(**text - '0'), highest + 1);
    return number <= highest ? number : 0;
}

bool value_spec_is_meant(const char *text)
{
    if (strpbrk(text, "/%") || skip(&text, "retval") || skip(&text, "fparg"))
        return true;
    return skip(&text, "arg") && !isalpha((uint8_t)*text);
}

static bool set_format(ValueSpec *spec, char letter)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].letter == letter) {
            *spec = (ValueSpec){formats[i].format, formats[i].take, formats[i].size,
                                .number = spec->number};
            return true;
        }
    }
    return false;
}

static Error *parse_size(const char **text, ValueSpec *spec)
{
    uint32_t bits = read_number(text, MOST_BITS);
    uint32_t longest = 8 * (uint32_t)convention_long_double_size();
    spec->size = (uint8_t)(bits / 8);
    if (spec->format == VALUE_STRING || spec->format == VALUE_POINTER)
        return bits == 64 ? NULL : error_new("a pointer has 64 bits; leave the size out");
    if (spec->format == VALUE_FLOAT)
        return bits == 32 || bits == 64 || bits == longest
                   ? NULL
                   : error_new("no float has that size; use 32, 64 or %u", longest);
    return bits == 8 || bits == 16 || bits == 32 || bits == 64
               ? NULL
               : error_new("no integer has that size; use 8, 16, 32 or 64");
}

static Error *parse_format(const char **text, bool is_float, ValueSpec *spec)
{
    if (!isdigit((uint8_t) * *text)) {
        if (is_float && **text != 'f')
            return error_new("fparg takes only a size; write fpargN/32 or fpargN/64");
        if (!set_format(spec, **text))
            return error_new("the format is unknown; use one of d i u x o s S c f p");
        ++*text;
    }
    return isdigit((uint8_t) * *text) ? parse_size(text, spec) : NULL;
}

static Error *parse_place(const char *text, ValueSpec *spec)
{
    if (!spec->number)
        return error_new("a result has its own place; leave out %%%s", text);
    if (skip(&text, "stack")) {
        skip(&text, "+");
        uint32_t word = read_number(&text, HIGHEST_NUMBER);
        spec->place = (ValuePlace){PLACE_STACK, word - 1};
        return word && !*text ? NULL
                              : error_new("that is no word of the stack; write %%stack+1 to "
                                          "%%stack+%d",
                                          HIGHEST_NUMBER);
    }
    spec->place = convention_register_named(text);
    return spec->place.kind ? NULL
                            : error_new("no argument is passed there; use %%stack+N or one of %s",
                                        convention_register_names());
}

static Error *parse(const char *text, ValueSpec *spec)
{
    bool is_float = skip(&text, "fparg");
    *spec = (ValueSpec){0};
    if (is_float || skip(&text, "arg")) {
        if (!(spec->number = read_number(&text, HIGHEST_NUMBER)))
            return error_new("arguments count from 1 to %d; write arg1 for the first",
                             HIGHEST_NUMBER);
    } else if (!skip(&text, "retval")) {
        return error_new("it names no value; start with argN, fpargN or retval");
    }
    set_format(spec, is_float ? 'f' : 'd');
    if (skip(&text, "/"))
        TRY(parse_format(&text, is_float, spec));
    if (skip(&text, "%"))
        TRY(parse_place(text, spec));
    else if (*text)
        return error_new("'%s' is left over; write NAME[/FORMAT[BITS]][%%PLACE]", text);
    else if (spec->number)
        spec->place = spec->format == VALUE_FLOAT ? convention_float_place(spec->number - 1)
                                                  : convention_integer_place(spec->number - 1);
    if (spec->number && (!spec->place.kind || (spec->size > sizeof(double) &&
                                               !convention_takes_long_double(spec->place))))
        return error_new("that float is passed on the stack; say where, as in %%stack+1");
    return NULL;
}

Error *value_spec_parse(const char *text, ValueSpec *spec)
{
    return error_wrap(parse(text, spec), "in '%s'", text);
}
