// A call graph for Graphviz. A box's text grows with the function's own cost, and its colour
// deepens with its total.
#include <math.h>

#include "base/text.h"
#include "formats/export/pruned_graph.h"
#include "profile/comparison.h"
#include "profile/summary.h"

enum { NAME_COLUMNS = 36, TITLE_COLUMNS = 90, TOOLTIP_COLUMNS = 1000 };
enum { LONGEST_PIECE = 1000 }; // in bytes; Graphviz takes 16,384, after the escaping
enum { LEAST_FONT = 11, MOST_FONT = 26 };

typedef struct {
    uint8_t red, green, blue;
} Colour;

// From none of the cost to all of it; `less` is for a cost that fell.
typedef struct {
    Colour none, more, less;
} Shades;

static const Shades FILL = {{250, 248, 244}, {250, 176, 140}, {160, 200, 245}};
static const Shades STROKE = {{165, 160, 152}, {190, 45, 20}, {25, 95, 190}};

typedef struct {
    const Slice *slice;
    PrunedGraph graph;
    uint64_t most_self;
    Buffer out, text;
} Writer;

static void writer_free(Writer *writer)
{
    pruned_graph_free(&writer->graph);
    buffer_free(&writer->out);
    buffer_free(&writer->text);
}

typedef size_t Shortener(Buffer *out, const char *text, size_t width, const char *ellipsis);

// Within quotes. Graphviz reads entities as well as backslashes, and the latter twice in a tooltip.
static void put_text(Writer *writer, const char *raw, Shortener *shorten, size_t columns)
{
    bool is_tooltip = columns == TOOLTIP_COLUMNS;
    buffer_clear(&writer->text);
    shorten(&writer->text, raw, columns, "…");
    size_t in_piece = 0;
    for (const char *at = buffer_text(&writer->text); *at; at++) {
        // Characters of no width let a short text be too long for one pair of quotes.
        if (++in_piece > LONGEST_PIECE && (*at & 0xc0) != 0x80) {
            buffer_put_text(&writer->out, "\" + \"");
            in_piece = 0;
        }
        const char *escaped = *at == '"'    ? "\\\""
                              : *at == '\\' ? (is_tooltip ? "\\\\\\\\" : "\\\\")
                              : *at == '&'  ? "&amp;"
                                            : NULL;
        buffer_put(&writer->out, escaped ?: at, escaped ? strlen(escaped) : 1);
    }
    writer->out.failed |= writer->text.failed;
}

static double share_of(const Writer *writer, int64_t value, int64_t base_value)
{
    double whole = (double)LARGER(writer->graph.whole, 1);
    return fmin((double)pruned_graph_weight(value, base_value) / whole, 1);
}

static void put_colour(Writer *writer, const char *attribute, const Shades *shades, int64_t value,
                       int64_t base_value)
{
    double depth = sqrt(share_of(writer, value, base_value));
    Colour from = shades->none, to = value < base_value ? shades->less : shades->more;
    buffer_put_format(&writer->out, " %s=\"#%02x%02x%02x\"", attribute,
                      (int)(from.red + depth * (to.red - from.red)),
                      (int)(from.green + depth * (to.green - from.green)),
                      (int)(from.blue + depth * (to.blue - from.blue)));
}

static ShortText cost_text(const Writer *writer, int64_t value, int64_t base_value)
{
    Unit unit = writer->slice->metric->unit;
    return writer->slice->profile->base.is_present ? change_text(unit, base_value, value)
                                                   : units_format(unit, value);
}

static void put_cost(Writer *writer, const char *word, int64_t value, int64_t base_value)
{
    buffer_put_format(&writer->out, "\\n%s %s", word, cost_text(writer, value, base_value).text);
    if (writer->slice->profile->base.is_present)
        buffer_put_format(&writer->out, " (%s)", change_percent_text(base_value, value).text);
    else
        buffer_put_format(&writer->out, " (%.1f%%)",
                          units_percent(value, slice_total(writer->slice)));
}

static void put_box(Writer *writer, size_t index)
{
    const Profile *profile = writer->slice->profile;
    const Group *group = writer->graph.functions.items[index];
    const char *label = profile_label(profile, group->key.id);
    const char *module = profile_text(profile, profile_module_of(profile, group->key.id)->name);
    Buffer *out = &writer->out;
    buffer_put_format(out, "  n%zu [label=\"", index);
    put_text(writer, label, text_fit, NAME_COLUMNS);
    if (group->self || group->base.self)
        put_cost(writer, "self", group->self, group->base.self);
    if (group->total != group->self || group->base.total != group->base.self)
        put_cost(writer, "total", group->total, group->base.total);
    buffer_put_text(out, "\" tooltip=\"");
    put_text(writer, label, text_fit, TOOLTIP_COLUMNS);
    buffer_put_text(out, *module ? " in " : "");
    put_text(writer, module, text_clip, TOOLTIP_COLUMNS);
    double size = (double)pruned_graph_weight(group->self, group->base.self) /
                  (double)LARGER(writer->most_self, 1);
    buffer_put_format(out, "\" fontsize=%d",
                      LEAST_FONT + (int)((MOST_FONT - LEAST_FONT) * sqrt(size)));
    put_colour(writer, "color", &STROKE, group->total, group->base.total);
    put_colour(writer, "fillcolor", &FILL, group->total, group->base.total);
    buffer_put_text(out, "];\n");
}

static void put_arrow(Writer *writer, const Arrow *arrow)
{
    Buffer *out = &writer->out;
    ShortText cost = cost_text(writer, arrow->value, arrow->base_value);
    buffer_put_format(out, "  n%u -> n%u [label=\"  %s", arrow->key.caller, arrow->key.callee,
                      cost.text);
    if (arrow->calls && !arrow->is_indirect)
        buffer_put_format(out, "\\n  %s call%s", units_count(arrow->calls).text,
                          units_plural((uint64_t)arrow->calls));
    if (!arrow->is_out_of_line && !arrow->is_indirect)
        buffer_put_text(out, "\\n  inlined");
    int tenths = 10 + (int)(45 * share_of(writer, arrow->value, arrow->base_value));
    // A heavier arrow is drawn shorter and straighter.
    buffer_put_format(out, "\" tooltip=\"%s\" penwidth=%d.%d weight=%d%s", cost.text, tenths / 10,
                      tenths % 10, tenths - 9, arrow->is_indirect ? " style=dashed" : "");
    put_colour(writer, "color", &STROKE, arrow->value, arrow->base_value);
    buffer_put_text(out, "];\n");
}

static Error *put_heading(Writer *writer)
{
    const Slice *slice = writer->slice;
    const PrunedGraph *graph = &writer->graph;
    Buffer *out = &writer->out;
    SCOPED(buffer_free) Buffer summary = {0};
    slice_summarize(slice, &summary);
    buffer_put_text(out, "  label=\"");
    put_text(writer, profile_title(slice->profile), text_clip, TITLE_COLUMNS);
    buffer_put_text(out, "\\l");
    put_text(writer, buffer_text(&summary), text_clip, 2 * (size_t)TITLE_COLUMNS);
    size_t functions = 0, arrows = 0;
    int64_t shown = 0;
    bool has_indirect = false;
    VECTOR_EACH (group, &graph->totals.groups)
        functions += group->total || group->base.total || group->self;
    VECTOR_EACH (group, &graph->functions)
        shown = value_add(shown, (*group)->self);
    VECTOR_EACH (arrow, &graph->arrows) {
        arrows += arrow->is_kept;
        has_indirect |= arrow->is_kept && arrow->is_indirect;
    }
    buffer_put_format(out, "\\l%zu of %zu functions, whose own cost is %.1f%% of all",
                      graph->functions.count, functions, units_percent(shown, slice_total(slice)));
    if (arrows < graph->arrows.count)
        buffer_put_format(out, "; %zu of %zu arrows", arrows, graph->arrows.count);
    if (has_indirect)
        buffer_put_text(out, "\\lA dashed arrow passes through functions that are left out");
    buffer_put_text(out, "\\l \\l\";\n");
    return buffer_check(&summary);
}

Error *dot_write(FILE *stream, const Export *export)
{
    SCOPED(writer_free) Writer writer = {export->slice};
    TRY(pruned_graph_build(&writer.graph, export->slice, &export->pruning));
    // In a flat profile, nothing should look large.
    writer.most_self = writer.graph.whole / 20;
    VECTOR_EACH (group, &writer.graph.functions)
        writer.most_self =
            LARGER(writer.most_self, pruned_graph_weight((*group)->self, (*group)->base.self));
    buffer_put_text(
        &writer.out,
        "digraph dprof {\n"
        "  graph [fontname=Helvetica fontsize=16 labelloc=t labeljust=l pad=0.2"
        " nodesep=0.2 ranksep=0.25];\n"
        "  node [fontname=Helvetica shape=box margin=\"0.12,0.08\" style=\"filled,rounded\"];\n"
        "  edge [fontname=Helvetica fontsize=10 fontcolor=\"#555555\" arrowsize=0.7];\n");
    TRY(put_heading(&writer));
    for (size_t i = 0; i < writer.graph.functions.count; i++)
        put_box(&writer, i);
    VECTOR_EACH (arrow, &writer.graph.arrows)
        if (arrow->is_kept)
            put_arrow(&writer, arrow);
    buffer_put_text(&writer.out, "}\n");
    return export_emit(stream, &writer.out);
}
