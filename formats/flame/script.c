#include "formats/flame/script.h"

#include <inttypes.h>

#include "base/embed.h"
#include "formats/flame/label.h"
#include "formats/flame/markup.h"
#include "formats/flame/palette.h"

EMBED_TEXT(flame_js, "formats/flame/flame.js");

// The JSON is the FlameData of flame.js. Each text is written once, and referred to by index.

static Error *put_box(Buffer *out, const Profile *profile, const FlameBox *box, Strings *texts)
{
    StringId name, module = 0;
    TRY(strings_add(texts, flame_box_name(profile, box), &name));
    FlameKind kind = flame_kind(profile, box);
    if (kind != KIND_MARKER && kind != KIND_WAIT)
        TRY(strings_add_format(
            texts, &module, "%s%s", kind == KIND_INLINED ? "inlined in " : "",
            profile_text(profile, profile_module_of(profile, box->function)->name)));
    buffer_put_format(out, "%s[%u,%u,%u,%" PRId64 ",%" PRId64, box->row ? "," : "", box->row, name,
                      module, box->total, box->self);
    if (profile->base.is_present)
        buffer_put_format(out, ",%" PRId64, box->base.total);
    buffer_put_text(out, "]");
    return NULL;
}

static Error *put_data(Buffer *out, const FlamePicture *picture)
{
    buffer_put_format(
        out,
        "{\"unit\":\"%s\",\"inverted\":%s,\"margin\":%d,\"labelInset\":%d,"
        "\"labelBaseline\":%d,\"columnWidth\":%g,\"leastCutColumns\":%d,\n\"boxes\":[",
        units_name(picture->slice->metric->unit), picture->options->inverted ? "true" : "false",
        MARGIN, LABEL_INSET, LABEL_BASELINE, LABEL_COLUMN_WIDTH, LEAST_CUT_COLUMNS);
    SCOPED(strings_free) Strings texts = {0};
    VECTOR_EACH (box, &picture->layout->boxes)
        TRY(put_box(out, picture->slice->profile, box, &texts));
    buffer_put_text(out, "],\n\"texts\":[");
    for (StringId id = 0; id < strings_count(&texts); id++) {
        buffer_put_text(out, id ? ",\n" : "");
        markup_put_json(out, strings_get(&texts, id));
    }
    buffer_put_text(out, "]}");
    return NULL;
}

Error *flame_script_put(Buffer *out, const FlamePicture *picture)
{
    buffer_put_text(out, "<script id=\"data\" type=\"application/json\">");
    TRY(put_data(out, picture));
    buffer_put_format(out, "</script>\n<script><![CDATA[\n%s]]></script>\n", flame_js);
    return NULL;
}
