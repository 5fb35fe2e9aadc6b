#include "base/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

void json_put_string(Buffer *out, const char *text)
{
    buffer_put_text(out, "\"");
    const char *plain = text;
    while (*text) {
        Character character = text_decode(text);
        if (!text_is_printable(character) || *text == '"' || *text == '\\') {
            buffer_put(out, plain, (size_t)(text - plain));
            plain = text + character.size;
            if (!character.valid)
                buffer_put_format(out, "\\\\x%02x", character.code);
            else if (!text_is_printable(character))
                buffer_put_format(out, "\\u%04x", character.code);
            else
                buffer_put_format(out, "\\%c", *text);
        }
        text += character.size;
    }
    buffer_put(out, plain, (size_t)(text - plain));
    buffer_put_text(out, "\"");
}

void json_put_key(Buffer *out, const char *key)
{
    if (buffer_size(out) && !strchr("{[", *vector_last(&out->bytes)))
        buffer_put_text(out, ",");
    if (key)
        buffer_put_format(out, "\"%s\":", key);
}

void json_put_text(Buffer *out, const char *key, const char *text)
{
    SCOPED(buffer_free) Buffer escaped = {0};
    text_escape(&escaped, text);
    json_put_key(out, key);
    json_put_string(out, buffer_text(&escaped));
    out->failed |= escaped.failed;
}

void json_put_integer(Buffer *out, const char *key, int64_t value)
{
    json_put_key(out, key);
    buffer_put_format(out, "%" PRId64, value);
}

void json_put_real(Buffer *out, const char *key, double value)
{
    json_put_key(out, key);
    buffer_put_format(out, isfinite(value) ? "%.17g" : "null", value);
}

void json_put_boolean(Buffer *out, const char *key, bool value)
{
    json_put_literal(out, key, value ? "true" : "false");
}

void json_put_literal(Buffer *out, const char *key, const char *literal)
{
    json_put_key(out, key);
    buffer_put_text(out, literal);
}
