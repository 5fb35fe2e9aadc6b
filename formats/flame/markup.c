#include "formats/flame/markup.h"

#include "base/text.h"

static void put_content(Buffer *out, Buffer *printable, bool in_json)
{
    for (const char *at = buffer_text(printable); *at; at++) {
        if (in_json && (*at == '"' || *at == '\\'))
            buffer_put_text(out, "\\");
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                                          : NULL;
        if (entity)
            buffer_put_text(out, entity);
        else
            buffer_put(out, at, 1);
    }
    out->failed |= printable->failed;
}

void markup_put_fitted(Buffer *out, const char *text, size_t columns)
{
    SCOPED(buffer_free) Buffer fitted = {0};
    text_fit(&fitted, text, columns, "…");
    put_content(out, &fitted, false);
}

void markup_put_json(Buffer *out, const char *text)
{
    SCOPED(buffer_free) Buffer escaped = {0};
    text_escape(&escaped, text);
    buffer_put_text(out, "\"");
    put_content(out, &escaped, true);
    buffer_put_text(out, "\"");
}
