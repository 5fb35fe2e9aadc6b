#include "formats/web/page.h"

#include "base/base64.h"
#include "base/deflate.h"
#include "base/embed.h"
#include "base/sha256.h"
#include "formats/web/code.h"

// The Makefile joins these from the files in page/.
EMBED_TEXT(page_js, "page.js");
EMBED_TEXT(page_css, "page.css");

struct WebFile {
    const WebSource *source;
    Buffer html;
};

static void allow_only(Buffer *out, const char *directive, const char *text)
{
    Sha256 digest = sha256((Bytes){(const uint8_t *)text, strlen(text)});
    buffer_put_format(out, "; %s 'sha256-", directive);
    base64_put(out, (Bytes){digest.bytes, sizeof digest.bytes});
    buffer_put_text(out, "'");
}

// The image is the empty icon, without which a browser asks the server for one.
static void put_common_policy(Buffer *out)
{
    buffer_put_text(out, "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; "
                         "require-trusted-types-for 'script'");
    allow_only(out, "script-src", page_js);
    allow_only(out, "style-src", page_css);
}

void web_put_policy(Buffer *out)
{
    put_common_policy(out);
    buffer_put_text(out, "; connect-src 'self'; frame-ancestors 'none'");
}

static void put_opening(Buffer *out, bool with_policy)
{
    buffer_put_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
    if (with_policy) {
        buffer_put_text(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"");
        put_common_policy(out);
        buffer_put_text(out, "\">\n");
    }
    buffer_put_format(out,
                      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                      "<meta name=\"generator\" content=\"dprof " DPROF_VERSION "\">\n"
                      "<link rel=\"icon\" href=\"data:,\">\n<title>dprof</title>\n"
                      "<style>%s</style>\n</head>\n<body>\n"
                      "<noscript>This page needs JavaScript; 'dprof flame' can also draw an SVG, "
                      "which does not.</noscript>\n",
                      page_css);
}

static void put_closing(Buffer *out)
{
    buffer_put_format(out, "<script>%s</script>\n</body>\n</html>\n", page_js);
}

void web_put_page(Buffer *out)
{
    put_opening(out, false);
    put_closing(out);
}

// As URLSearchParams does.
static void put_encoded(Buffer *out, const char *text)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789*-._";
    for (; *text; text++)
        if (strchr(plain, *text))
            buffer_put(out, text, 1);
        else
            buffer_put_format(out, *text == ' ' ? "+" : "%%%02X", (uint8_t)*text);
}

Error *web_file_put(WebFile *file, const char *name, const WebParameter *parameters, Bytes answer)
{
    SCOPED(buffer_free) Buffer packed = {0};
    TRY(deflate_encode(answer, &packed));
    Buffer *out = &file->html;
    buffer_put_format(out, "<script type=\"application/octet-stream\" data-request=\"%s", name);
    for (const WebParameter *each = parameters; each && each->key; each++) {
        buffer_put_format(out, "%s%s=", each == parameters ? "?" : "&amp;", each->key);
        put_encoded(out, each->value);
    }
    buffer_put_text(out, "\">");
    base64_put(out, buffer_bytes(&packed));
    buffer_put_text(out, "</script>\n");
    return NULL;
}

static Error *embed(WebFile *file, const char *name)
{
    SCOPED(buffer_free) Buffer answer = {0};
    TRY(web_answer(file->source, name, NULL, &answer));
    return web_file_put(file, name, NULL, buffer_bytes(&answer));
}

static Error *embed_answers(WebFile *file)
{
    TRY(embed(file, "profile"));
    TRY(web_embed_code(file, file->source));
    if (file->source->profile->events)
        TRY(embed(file, "calls"));
    return NULL;
}

static void web_file_free(WebFile *file)
{
    buffer_free(&file->html);
}

Error *web_write_file(FILE *stream, const WebSource *source)
{
    SCOPED(web_file_free) WebFile file = {source};
    put_opening(&file.html, true);
    TRY(embed_answers(&file));
    put_closing(&file.html);
    TRY(buffer_check(&file.html));
    fwrite(file.html.bytes.items, 1, buffer_size(&file.html), stream);
    return NULL;
}
