#include "formats/text/call_counts.h"

enum { SHARE_WIDTH = 6, COUNT_WIDTH = 14, GAP = 2 };

static size_t print_count(const TextOutput *out, const Slice *slice, CallEdge edge, int64_t whole)
{
    double percent = units_percent(edge.calls, whole);
    style_print(out, style_heat(percent), "%*.1f%%", SHARE_WIDTH - 1, percent);
    style_print(out, INK_PLAIN, "%*s%*s", COUNT_WIDTH, units_count(edge.calls).text, GAP, "");
    if (!slice->profile->base.is_present)
        return SHARE_WIDTH + COUNT_WIDTH + GAP;
    style_change(out, slice, edge.base_calls, edge.calls);
    style_pad(out, 0, GAP);
    return SHARE_WIDTH + COUNT_WIDTH + CHANGE_WIDTH + 2 * GAP;
}

Error *call_counts_write(const TextOutput *out, const Slice *slice, uint32_t function,
                         TreeDirection direction)
{
    const Profile *profile = slice->profile;
    AUTO_VECTOR CallEdges edges = {0};
    TRY(call_edges_find(slice, function, direction, &edges));
    int64_t whole = 0;
    VECTOR_EACH (edge, &edges)
        whole = value_add(whole, edge->calls);

    SCOPED(buffer_free) Buffer title = {0};
    buffer_put_format(&title, "%*s%*s%s of %s", SHARE_WIDTH + COUNT_WIDTH, "Calls",
                      GAP + (profile->base.is_present ? CHANGE_WIDTH + GAP : 0), "",
                      direction == TREE_CALLERS ? "Callers" : "Callees",
                      profile_label(profile, function));
    style_name(out, INK_BOLD, buffer_text(&title), out->width);
    fputc('\n', out->stream);
    VECTOR_EACH (edge, &edges) {
        size_t used = print_count(out, slice, *edge, whole);
        if (edge->function == NO_ID)
            style_print(out, INK_FAINT, "(no traced caller)");
        else
            style_function(out, profile, edge->function, edge->inlined, style_room(out, used));
        fputc('\n', out->stream);
    }
    if (edges.count != 1)
        style_print(out, INK_FAINT, "%*s%*sin all\n", SHARE_WIDTH + COUNT_WIDTH,
                    units_count(whole).text, GAP, "");
    return NULL;
}
