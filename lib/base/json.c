#include "base/json.h"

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
