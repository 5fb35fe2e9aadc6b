#include "replay/values.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/trace/signature.h"

enum { EXTENDED_SIZE = 10, QUADRUPLE_SIZE = 16 };

static void put_pointer(uint64_t address, Buffer *out)
{
    if (address)
        buffer_put_format(out, "0x%" PRIx64, address);
    else
        buffer_put_text(out, "NULL");
}

static void put_string(const TraceValue *value, Buffer *out)
{
    if (value->has_text) {
        text_quote_for_c(out, value->bytes, '"');
        buffer_put_text(out, value->is_cut ? "..." : "");
    } else {
        put_pointer(value->number, out);
        buffer_put_text(out, value->number ? " <unreadable>" : "");
    }
}

// IEEE 754's extended format, which the reader's own long double need not be.
static long double read_extended(Cursor *bytes)
{
    enum { SIGN = 0x8000, BIAS = 16383 + 63 };
    uint64_t digits = cursor_u64(bytes);
    int head = (int)cursor_fixed(bytes, 2), exponent = head & (SIGN - 1);
    long double size = exponent != SIGN - 1 ? ldexpl(digits, LARGER(exponent, 1) - BIAS)
                       : digits << 1        ? NAN
                                            : INFINITY;
    return head & SIGN ? -size : size;
}

// Its binary128, likewise.
static long double read_quadruple(Cursor *bytes)
{
    enum { SIGN = 0x8000, HIGH_BITS = 48, BIAS = 16383 + HIGH_BITS };
    uint64_t low = cursor_u64(bytes), high = cursor_fixed(bytes, HIGH_BITS / 8);
    int head = (int)cursor_fixed(bytes, 2), exponent = head & (SIGN - 1);
    long double digits = (high | (uint64_t)(exponent != 0) << HIGH_BITS) + ldexpl(low, -64);
    long double size = exponent != SIGN - 1 ? ldexpl(digits, LARGER(exponent, 1) - BIAS)
                       : high | low         ? NAN
                                            : INFINITY;
    return head & SIGN ? -size : size;
}

static long double round_to_extended(long double number)
{
    int exponent;
    long double digits = rintl(ldexpl(frexpl(number, &exponent), 64));
    return ldexpl(digits, exponent - 64);
}

static bool reads_back(const char *text, long double number, size_t size)
{
    return number == (size == sizeof(float)    ? strtof(text, NULL)
                      : size == sizeof(double) ? strtod(text, NULL)
                      : size == EXTENDED_SIZE  ? round_to_extended(strtold(text, NULL))
                                               : strtold(text, NULL));
}

// With the fewest digits that give the same number again.
static void put_float(Bytes bytes, Buffer *out)
{
    Cursor cursor = cursor_over(bytes);
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } plain = {bytes.size <= sizeof plain ? cursor_fixed(&cursor, bytes.size) : 0};
    if (bytes.size != sizeof(float) && bytes.size != sizeof(double) &&
        bytes.size != EXTENDED_SIZE && bytes.size != QUADRUPLE_SIZE) {
        buffer_put_text(out, "?");
        return;
    }
    long double number = bytes.size == sizeof(float)    ? plain.narrow
                         : bytes.size == sizeof(double) ? plain.wide
                         : bytes.size == EXTENDED_SIZE  ? read_extended(&cursor)
                                                        : read_quadruple(&cursor);
    char text[64];
    int digits = bytes.size == sizeof(float) ? FLT_DIG : DBL_DIG;
    do
        snprintf(text, sizeof text, "%.*Lg", digits, number);
    while (digits++ < DECIMAL_DIG && !reads_back(text, number, bytes.size));
    buffer_put_text(out, text);
    buffer_put_text(out, strpbrk(text, ".en") ? "" : ".0");
}

static void put_value(const SignatureField *field, Cursor *values, Buffer *out)
{
    TraceValue value;
    bool is_known = signature_read_value(field, values, &value);
    const char *enumerator = is_known ? signature_find_enumerator(field, value.number) : NULL;
    if (enumerator) {
        text_escape(out, enumerator);
        return;
    }
    switch (is_known ? field->format : VALUE_UNKNOWN) {
    case VALUE_NONE:
        break;
    case VALUE_AGGREGATE:
        buffer_put_text(out, "{...}");
        break;
    case VALUE_MORE:
        buffer_put_text(out, "...");
        break;
    case VALUE_SIGNED:
        buffer_put_format(out, "%" PRId64, (int64_t)value.number);
        break;
    case VALUE_UNSIGNED:
        buffer_put_format(out, "%" PRIu64, value.number);
        break;
    case VALUE_HEX:
        buffer_put_format(out, "%#" PRIx64, value.number);
        break;
    case VALUE_OCTAL:
        buffer_put_format(out, "%#" PRIo64, value.number);
        break;
    case VALUE_POINTER:
        put_pointer(value.number, out);
        break;
    case VALUE_BOOL:
        buffer_put_text(out, value.number & 1 ? "true" : "false");
        break;
    case VALUE_CHAR:
        text_quote_for_c(out, (Bytes){&(uint8_t){(uint8_t)value.number}, 1}, '\'');
        break;
    case VALUE_FLOAT:
        put_float(value.bytes, out);
        break;
    case VALUE_STRING:
        put_string(&value, out);
        break;
    default:
        buffer_put_text(out, "?");
    }
}

void values_put_arguments(Bytes signature, Bytes values, Buffer *out)
{
    enum { LONGEST_LIST = 64 << 10 }; // far more than a recorder's signature makes
    Cursor fields = cursor_over(signature), rest = cursor_over(values);
    size_t start = buffer_size(out);
    SignatureField field;
    signature_next_field(&fields, &field); // the result's
    for (const char *separator = "";
         buffer_size(out) - start < LONGEST_LIST && signature_next_field(&fields, &field);
         separator = ", ") {
        buffer_put_text(out, separator);
        text_escape(out, field.name);
        buffer_put_text(out, *field.name ? "=" : "");
        put_value(&field, &rest, out);
    }
}

void values_put_result(Bytes signature, Bytes values, Buffer *out)
{
    Cursor fields = cursor_over(signature), rest = cursor_over(values);
    SignatureField field;
    if (signature_next_field(&fields, &field))
        put_value(&field, &rest, out);
}
