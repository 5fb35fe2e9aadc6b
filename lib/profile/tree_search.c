#include "profile/tree_search.h"

typedef struct {
    CallTree *tree;
    const bool *wanted;
    // By slice node. Towards callees: the share of the cost that lies in wanted functions at or
    // beneath it. Towards callers: nonzero if it or a caller is wanted.
    float *reach;
} Search;

static void search_free(Search *search)
{
    free(search->reach);
}

static float size_of(const Slice *slice, const SliceNode *node)
{
    return (float)LARGER(node->total, slice_node_base(slice, node).total);
}

static Error *measure_reach(Search *search)
{
    const Slice *slice = search->tree->slice;
    const SliceNode *nodes = slice->nodes.items;
    TRY(ALLOCATE(&search->reach, slice->nodes.count));
    float *reach = search->reach;
    if (search->tree->direction == TREE_CALLERS) {
        for (size_t i = 1; i < slice->nodes.count; i++) {
            slice_look_ahead(&nodes[i], 1);
            reach[i] = search->wanted[nodes[i].function] ? 1 : reach[nodes[i].parent];
        }
        return NULL;
    }
    for (size_t i = slice->nodes.count; i-- > 1;) {
        slice_look_ahead(&nodes[i], -1);
        if (search->wanted[nodes[i].function])
            reach[i] = size_of(slice, &nodes[i]);
        reach[nodes[i].parent] += reach[i];
    }
    return NULL;
}

// How much wanted cost lies at or beyond a node of the call tree.
static float reach_of(const Search *search, uint32_t id)
{
    const CallTree *tree = search->tree;
    const CallNode *node = &tree->nodes.items[id];
    float sum = 0;
    for (uint32_t i = 0; i < node->member_count; i++) {
        CallMember member = tree->members.items[node->first_member + i];
        float weight = tree->direction == TREE_CALLERS
                           ? size_of(tree->slice, &tree->slice->nodes.items[member.origin])
                           : 1;
        sum += weight * search->reach[member.node];
    }
    return sum;
}

static bool is_wanted(const Search *search, uint32_t node)
{
    uint32_t function = search->tree->nodes.items[node].function;
    return function != NO_ID && search->wanted[function];
}

// The first child of `parent` that leads somewhere, after the child `from` or NO_ID.
static Error *next_child(const Search *search, uint32_t parent, uint32_t from, int step,
                         uint32_t *child)
{
    TRY(call_tree_expand(search->tree, parent));
    const CallNode *node = &search->tree->nodes.items[parent];
    int64_t first = node->first_child, end = first + node->child_count;
    int64_t at = from != NO_ID ? from + (int64_t)step : step > 0 ? first : end - 1;
    while (at >= first && at < end && !(reach_of(search, (uint32_t)at) > 0))
        at += step;
    *child = at >= first && at < end ? (uint32_t)at : NO_ID;
    return NULL;
}

// Moves to the next node in listing order, passing over branches that lead nowhere.
static Error *step_forwards(const Search *search, uint32_t *node)
{
    uint32_t parent = *node;
    TRY(next_child(search, parent, NO_ID, 1, node));
    while (*node == NO_ID && parent != CALL_TREE_ROOT) {
        uint32_t done = parent;
        parent = search->tree->nodes.items[done].parent;
        TRY(next_child(search, parent, done, 1, node));
    }
    return NULL;
}

static Error *descend_to_last(const Search *search, uint32_t *node)
{
    for (uint32_t child = *node; child != NO_ID;) {
        *node = child;
        TRY(next_child(search, *node, NO_ID, -1, &child));
    }
    return NULL;
}

static Error *step_backwards(const Search *search, uint32_t *node)
{
    uint32_t parent = search->tree->nodes.items[*node].parent, sibling = NO_ID;
    if (parent != NO_ID)
        TRY(next_child(search, parent, *node, -1, &sibling));
    *node = sibling == NO_ID ? parent : sibling;
    return sibling == NO_ID ? NULL : descend_to_last(search, node);
}

Error *tree_find_next(CallTree *tree, const bool *wanted, uint32_t from, int step, uint32_t *node)
{
    SCOPED(search_free) Search search = {tree, wanted};
    *node = from == NO_ID ? CALL_TREE_ROOT : from;
    if (!step && is_wanted(&search, *node))
        return NULL;
    TRY(measure_reach(&search));
    if (from == NO_ID && step < 0)
        TRY(descend_to_last(&search, node));
    for (bool must_move = from != NO_ID;
         *node != NO_ID && (must_move || !is_wanted(&search, *node)); must_move = false)
        TRY(step < 0 ? step_backwards(&search, node) : step_forwards(&search, node));
    return NULL;
}

static Error *costliest_child(const Search *search, uint32_t *node)
{
    TRY(call_tree_expand(search->tree, *node));
    CallNode parent = search->tree->nodes.items[*node];
    float most = 0;
    *node = NO_ID;
    for (uint32_t child = parent.first_child; child < parent.first_child + parent.child_count;
         child++) {
        float reach = reach_of(search, child);
        if (reach > most) {
            most = reach;
            *node = child;
        }
    }
    return NULL;
}

static uint32_t top_row_of(const CallTree *tree, uint32_t function)
{
    const CallNode *root = &tree->nodes.items[CALL_TREE_ROOT];
    for (uint32_t child = root->first_child; child < root->first_child + root->child_count; child++)
        if (tree->nodes.items[child].function == function)
            return child;
    return NO_ID;
}

Error *tree_find_costliest(CallTree *tree, uint32_t function, uint32_t *node)
{
    // An inverted tree has a row for the function's own cost, which is what people look for.
    TRY(call_tree_expand(tree, CALL_TREE_ROOT));
    *node = tree->direction == TREE_CALLERS ? top_row_of(tree, function) : NO_ID;
    if (*node != NO_ID)
        return NULL;
    AUTO_FREE bool *wanted = NULL;
    TRY(ALLOCATE(&wanted, tree->slice->profile->functions.count));
    wanted[function] = true;
    SCOPED(search_free) Search search = {tree, wanted};
    TRY(measure_reach(&search));
    for (*node = CALL_TREE_ROOT; *node != NO_ID && !is_wanted(&search, *node);)
        TRY(costliest_child(&search, node));
    return NULL;
}
