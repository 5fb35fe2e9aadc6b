#include "profile/call_edges.h"

// A call that inlined code makes is also one of the function that holds the code.
static bool is_called_by(const Slice *slice, uint32_t node, uint32_t function)
{
    const SliceNode *nodes = slice->nodes.items;
    for (uint32_t at = nodes[node].parent; at != STACK_ROOT; at = nodes[at].parent)
        if (nodes[at].function == function || !slice_frame(slice, at)->inlined)
            return nodes[at].function == function;
    return false;
}

static int most_frequent_first(const void *left, const void *right, void *profile)
{
    const CallEdge *a = left, *b = right;
    if (a->calls != b->calls)
        return COMPARE(b->calls, a->calls);
    if (a->function == NO_ID || b->function == NO_ID)
        return COMPARE(a->function, b->function);
    int order = profile_compare_labels(profile, a->function, b->function);
    return order ? order : COMPARE(a->function, b->function);
}

Error *call_edges_find(const Slice *slice, uint32_t function, TreeDirection direction,
                       CallEdges *edges)
{
    AUTO_TABLE TABLE(CallEdge) found = {0};
    for (uint32_t i = 1; i < slice->nodes.count; i++) {
        const SliceNode *node = &slice->nodes.items[i];
        if (!slice_node_has_self(slice, node) ||
            !(direction == TREE_CALLERS ? node->function == function
                                        : is_called_by(slice, i, function)))
            continue;
        uint32_t other = direction == TREE_CALLERS ? node->parent : i, id;
        size_t known = found.count;
        TRY(table_intern(&found, &slice->nodes.items[other].function, &id));
        CallEdge *edge = &found.items[id];
        edge->inlined = (id == known || edge->inlined) && other != STACK_ROOT &&
                        slice_frame(slice, other)->inlined;
        edge->calls = value_add(edge->calls, node->self);
        edge->base_calls = value_add(edge->base_calls, slice_node_base(slice, node).self);
    }
    VECTOR_EACH (edge, &found)
        TRY(vector_push(edges, *edge));
    vector_sort_with(edges, most_frequent_first, (void *)slice->profile);
    return NULL;
}
