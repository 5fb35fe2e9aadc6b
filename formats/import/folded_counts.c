#include "formats/import/folded_counts.h"

#include "formats/import/lines.h"

enum { LONGEST_COUNT = 64, LARGEST_EXPONENT = 400, PLACES = 12 };

bool count_is_meant(Bytes word)
{
    bool has_digit = false;
    for (size_t i = 0; i < word.size; i++) {
        uint8_t byte = word.data[i];
        if (!is_digit(byte) && !(byte && strchr(has_digit ? "+-.,eE" : "+-.", byte)))
            return false;
        has_digit |= is_digit(byte);
    }
    return has_digit;
}

// Takes "e6" or "E-3" off the end.
static bool take_exponent(Bytes *word, int *exponent)
{
    size_t at = 0;
    while (at < word->size && (word->data[at] | 0x20) != 'e')
        at++;
    *exponent = 0;
    if (at == word->size)
        return true;
    Bytes digits = bytes_from(*word, at + 1);
    bool is_negative = !bytes_take_start(&digits, "+") && bytes_take_start(&digits, "-");
    uint64_t size;
    if (!word_to_decimal(digits, &size) || size > LARGEST_EXPONENT)
        return false;
    *exponent = is_negative ? -(int)size : (int)size;
    word->size = at;
    return true;
}

static Error *refuse(Bytes word)
{
    if (!count_is_meant(word))
        return error_new("it ends in %s, which is no count; write each line as 'root;leaf COUNT'",
                         word_quote(word).text);
    if (*word.data == '-')
        return error_new("the count %s is negative; write a difference as 'root;leaf BEFORE AFTER'",
                         word_quote(word).text);
    if (memchr(word.data, ',', word.size))
        return error_new("the comma in the count %s may mark decimals or thousands; write it like "
                         "1234.5",
                         word_quote(word).text);
    return error_new("the count %s is not a number; write it like 1234.5", word_quote(word).text);
}

Error *count_parse(Bytes word, Count *count)
{
    uint64_t plain;
    if (word_to_decimal(word, &plain) && plain <= INT64_MAX) {
        *count = plain * COUNT_ONE;
        return NULL;
    }
    Bytes fraction = word;
    bytes_take_start(&fraction, "+");
    int exponent;
    if (word.size > LONGEST_COUNT || !count_is_meant(word) || !take_exponent(&fraction, &exponent))
        return refuse(word);
    Bytes whole = words_take_until(&fraction, '.');
    size_t written = whole.size + fraction.size;
    int kept = (int)whole.size + exponent + PLACES; // digits, of which those not written are 0
    *count = 0;
    for (size_t i = 0; i < written || (int)i < kept; i++) {
        uint8_t digit = i < whole.size ? whole.data[i]
                        : i < written  ? fraction.data[i - whole.size]
                                       : '0';
        if (!is_digit(digit))
            return refuse(word);
        if ((int)i < kept)
            *count = *count * 10 + (digit - '0');
        if (*count > INT64_MAX * COUNT_ONE)
            return error_new("the count %s is past the limit of 2^63; use a larger unit",
                             word_quote(word).text);
    }
    return NULL;
}
