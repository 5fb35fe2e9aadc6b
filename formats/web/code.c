#include "formats/web/code.h"

#include <errno.h>
#include <inttypes.h>

#include "base/json.h"
#include "formats/web/selection.h"
#include "profile/totals.h"

enum {
    MOST_EMBEDDED_BYTES = 1 << 20, // before compression
    FUNCTIONS_OF_FIRST_METRIC = 16,
    FUNCTIONS_OF_OTHER_METRICS = 2,
    LEAST_EMBEDDED_SHARE = 200, // one part in this many
};

static void put_text_field(Buffer *out, const char *key, const char *text)
{
    if (*text)
        json_put_text(out, key, text);
}

static void put_number_field(Buffer *out, const char *key, int64_t value)
{
    if (value)
        json_put_integer(out, key, value);
}

static void put_row(Buffer *out, const Annotation *annotation, const AnnotationRow *row)
{
    static const char *const kinds[] = {[ROW_HEADING] = "heading",
                                        [ROW_SOURCE] = "source",
                                        [ROW_INSTRUCTION] = "instruction",
                                        [ROW_GAP] = "gap"};
    json_put_literal(out, NULL, "{");
    json_put_text(out, "kind", kinds[row->kind]);
    put_number_field(out, "self", row->self);
    put_number_field(out, "total", row->total);
    put_text_field(out, "text", row->text);
    put_text_field(out, row->target_is_named ? "target" : "remark", row->remark);
    put_number_field(out, "jump", row->jump_row);
    if (row->callee != NO_ID)
        json_put_integer(out, "callee", row->callee);
    if (row->kind == ROW_INSTRUCTION) {
        buffer_put_format(out, ",\"address\":\"%" PRIx64 "\"", row->address);
    } else {
        put_number_field(out, "line", row->line);
        put_text_field(out, "file", row->file);
    }
    SCOPED(buffer_free) Buffer arrows = {0};
    annotation_draw_jumps(annotation, row, false, &arrows);
    put_text_field(out, "arrows", buffer_text(&arrows));
    out->failed |= arrows.failed;
    buffer_put_text(out, "}");
}

static void put_listing(Buffer *out, const Annotation *annotation)
{
    buffer_put_text(out, "{\"notes\":[");
    VECTOR_EACH (note, &annotation->notes)
        json_put_text(out, NULL, *note);
    buffer_put_text(out, "],\"rows\":[");
    VECTOR_EACH (row, &annotation->rows)
        put_row(out, annotation, row);
    buffer_put_text(out, "]}");
}

static Error *put_function(Buffer *out, const WebSource *source, const Slice *slice,
                           uint32_t function)
{
    AnnotateOptions options = source->annotate;
    options.mode = ANNOTATE_BOTH;
    SCOPED(annotation_free) Annotation first = {0};
    TRY(annotate(slice, function, &options, &first));
    buffer_put_format(out, "{\"self\":%" PRId64 ",\"total\":%" PRId64 ",\"%s\":", first.self,
                      first.total, first.mode == ANNOTATE_SOURCE ? "source" : "machine");
    put_listing(out, &first);
    if (first.mode == ANNOTATE_BOTH && first.rows.count) {
        options.mode = ANNOTATE_SOURCE;
        SCOPED(annotation_free) Annotation lines = {0};
        TRY(annotate(slice, function, &options, &lines));
        buffer_put_text(out, ",\"source\":");
        put_listing(out, &lines);
    }
    buffer_put_text(out, "}");
    return buffer_check(out);
}

Error *web_answer_code(const WebSource *source, const WebParameter *parameters, Buffer *answer)
{
    if (source->without_code)
        return error_with_code(ENOENT, "source and machine code are not given out here");
    const char *id = web_parameter(parameters, "function");
    char *end = NULL;
    unsigned long long function = id && *id ? strtoull(id, &end, 10) : NO_ID;
    if (!end || *end || function >= source->profile->functions.count)
        return error_with_code(EINVAL, "the profile has no such function; choose one in the table");
    SCOPED(slice_free) Slice slice = {0};
    TRY(web_select(source, parameters, &slice));
    return put_function(answer, source, &slice, (uint32_t)function);
}

typedef struct {
    WebFile *file;
    const WebSource *source;
    Slice slice;
    size_t room;
} Embedder;

static void embedder_free(Embedder *embedder)
{
    slice_free(&embedder->slice);
}

static Error *embed_function(Embedder *embedder, uint32_t function)
{
    const Slice *slice = &embedder->slice;
    SCOPED(buffer_free) Buffer answer = {0};
    TRY(put_function(&answer, embedder->source, slice, function));
    if (buffer_size(&answer) > embedder->room)
        return NULL;
    embedder->room -= buffer_size(&answer);
    char id[sizeof "4294967295"];
    snprintf(id, sizeof id, "%u", function);
    const WebParameter parameters[] = {
        {"function", id}, {"metric", profile_text(slice->profile, slice->metric->name)}, {0}};
    return web_file_put(embedder->file, "code", parameters, buffer_bytes(&answer));
}

static int by_self_cost(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(a->key.id, b->key.id);
}

const char *web_why_no_code(const Profile *profile, uint32_t function)
{
    const Module *module = profile_module_of(profile, function);
    if (module->identity || profile_function(profile, function)->key.file)
        return "";
    if (module->kind == MODULE_KERNEL)
        return "dprof does not read the kernel's code";
    if (module->kind == MODULE_JIT)
        return "it was generated at run time";
    return profile->recording.format
               ? "the imported profile names no source file for it, and leads to no binary that is "
                 "known to be the one that ran"
               : "this is no real function";
}

static Error *embed_metric(Embedder *embedder, uint32_t metric, size_t count)
{
    Profile *profile = embedder->source->profile;
    TRY(slice_build(&embedder->slice, profile, embedder->source->filter, metric));
    SCOPED(totals_free) Totals totals = {0};
    TRY(totals_compute(&totals, &embedder->slice, BY_FUNCTION));
    vector_sort(&totals.groups, by_self_cost);
    VECTOR_EACH (group, &totals.groups) {
        if (!count || group->self <= slice_total(&embedder->slice) / LEAST_EMBEDDED_SHARE)
            break;
        if (*web_why_no_code(profile, group->key.id))
            continue;
        TRY(embed_function(embedder, group->key.id));
        count--;
    }
    return NULL;
}

Error *web_embed_code(WebFile *file, const WebSource *source)
{
    if (source->without_code)
        return NULL;
    SCOPED(embedder_free) Embedder embedder = {file, source, .room = MOST_EMBEDDED_BYTES};
    TRY(embed_metric(&embedder, source->metric, FUNCTIONS_OF_FIRST_METRIC));
    for (uint32_t metric = 0; metric < source->profile->metrics.count; metric++)
        if (metric != source->metric && !source->profile->metrics.items[metric].calls)
            TRY(embed_metric(&embedder, metric, FUNCTIONS_OF_OTHER_METRICS));
    return NULL;
}
