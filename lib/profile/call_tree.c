#include "profile/call_tree.h"

#include "profile/comparison.h"

typedef VECTOR(CallMember) Members;

void call_tree_free(CallTree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->members);
    free(TAKE(tree->child_of_function));
}

static bool counts_calls(const CallTree *tree)
{
    return tree->slice->calls.count && tree->slice->metric->calls;
}

static bool has_calls(const CallTree *tree, uint32_t node)
{
    return counts_calls(tree) && tree->slice->calls.items[node].count;
}

static void count_member(const CallTree *tree, CallNode *node, CallMember member)
{
    const SliceNode *at = &tree->slice->nodes.items[member.node];
    const SliceNode *origin = &tree->slice->nodes.items[member.origin];
    bool is_inverted = tree->direction == TREE_CALLERS && !tree->of_function;
    node->inlined = node->inlined && slice_frame(tree->slice, member.node)->inlined;
    node->member_count++;
    if (counts_calls(tree)) {
        CallCost calls = tree->slice->calls.items[member.origin];
        node->calls = value_add(node->calls, calls.count);
        if (!member.is_nested)
            node->time = value_add(node->time, is_inverted ? calls.self : calls.total);
    }
    if (member.is_nested)
        return;
    int64_t cost = is_inverted ? origin->self : origin->total;
    BaseCost base = slice_node_base(tree->slice, origin);
    int64_t base_cost = is_inverted ? base.self : base.total;
    node->total = value_add(node->total, cost);
    node->base.total = value_add(node->base.total, base_cost);
    if (tree->direction == TREE_CALLEES) {
        node->self = value_add(node->self, at->self);
        node->base.self = value_add(node->base.self, slice_node_base(tree->slice, at).self);
    } else if (at->parent == STACK_ROOT) {
        node->self = value_add(node->self, cost);
        node->base.self = value_add(node->base.self, base_cost);
    }
}

static Error *add_outermost_calls(CallTree *tree, CallNode *root)
{
    const Slice *slice = tree->slice;
    root->inlined = true;
    AUTO_FREE bool *is_within = NULL; // by node: it or a caller is the function
    TRY(ALLOCATE(&is_within, slice->nodes.count));
    for (uint32_t i = 1; i < slice->nodes.count; i++) {
        const SliceNode *node = &slice->nodes.items[i];
        slice_look_ahead(node, 1);
        is_within[i] = is_within[node->parent] || node->function == root->function;
        CallMember member = {i, i, is_within[node->parent]};
        if (node->function != root->function || (member.is_nested && !counts_calls(tree)) ||
            !(slice_node_has_total(slice, node) || has_calls(tree, i)))
            continue;
        TRY(vector_push(&tree->members, member));
        count_member(tree, root, member);
    }
    return NULL;
}

Error *call_tree_init(CallTree *tree, const Slice *slice, TreeDirection direction,
                      uint32_t function)
{
    *tree = (CallTree){.slice = slice, .direction = direction, .of_function = function != NO_ID};
    TRY(memory_allocate_ids(slice->profile->functions.count, &tree->child_of_function));
    CallNode root = {.parent = NO_ID, .function = function};
    if (tree->of_function) {
        TRY(add_outermost_calls(tree, &root));
    } else {
        root.total = slice_total(slice);
        root.base.total = slice_base_total(slice);
        root.member_count = 1;
        TRY(vector_push(&tree->members, (CallMember){STACK_ROOT, STACK_ROOT}));
    }
    return vector_push(&tree->nodes, root);
}

// The members of all the node's children, in no order.
static Error *step_members(const CallTree *tree, const CallNode *node, Members *next)
{
    const SliceNode *nodes = tree->slice->nodes.items;
    if (tree->direction == TREE_CALLERS && node->function == NO_ID) {
        for (uint32_t leaf = 1; leaf < tree->slice->nodes.count; leaf++) {
            slice_look_ahead(&nodes[leaf], 1);
            if (slice_node_has_self(tree->slice, &nodes[leaf]) || has_calls(tree, leaf))
                TRY(vector_push(next, (CallMember){leaf, leaf}));
        }
        return NULL;
    }
    for (uint32_t i = 0; i < node->member_count; i++) {
        CallMember member = tree->members.items[node->first_member + i];
        const SliceNode *at = &nodes[member.node];
        if (tree->direction == TREE_CALLERS) {
            if (at->parent != STACK_ROOT)
                TRY(vector_push(next, (CallMember){at->parent, member.origin, member.is_nested}));
            continue;
        }
        for (uint32_t child = at->first_child; child != NO_ID; child = nodes[child].next_sibling)
            if (slice_node_has_total(tree->slice, &nodes[child]) || has_calls(tree, child))
                TRY(vector_push(next, (CallMember){child, child, member.is_nested}));
    }
    return NULL;
}

// Appends a node for each function among the members, and files the members under them.
static Error *add_children(CallTree *tree, uint32_t parent, const Members *members)
{
    const SliceNode *nodes = tree->slice->nodes.items;
    size_t first = tree->nodes.count;
    // With room made first, nothing fails while the scratch array is dirty.
    size_t most = SMALLER(members->count, tree->slice->profile->functions.count);
    TRY(vector_reserve(&tree->nodes, first + most));
    TRY(vector_reserve(&tree->members, tree->members.count + members->count));

    VECTOR_EACH (member, members) {
        uint32_t function = nodes[member->node].function;
        uint32_t *child = &tree->child_of_function[function];
        if (*child == NO_ID) {
            *child = (uint32_t)tree->nodes.count++;
            tree->nodes.items[*child] =
                (CallNode){.parent = parent, .function = function, .inlined = true};
        }
        count_member(tree, &tree->nodes.items[*child], *member);
    }
    for (size_t i = first; i < tree->nodes.count; i++) {
        CallNode *child = &tree->nodes.items[i];
        child->first_member = (uint32_t)tree->members.count;
        tree->members.count += child->member_count;
        child->member_count = 0;
    }
    VECTOR_EACH (member, members) {
        CallNode *child = &tree->nodes.items[tree->child_of_function[nodes[member->node].function]];
        tree->members.items[child->first_member + child->member_count++] = *member;
    }
    for (size_t i = first; i < tree->nodes.count; i++)
        tree->child_of_function[tree->nodes.items[i].function] = NO_ID;
    return NULL;
}

static uint64_t rank(const CallNode *node, TreeOrder order)
{
    return order == ORDER_NAME     ? 0
           : order == ORDER_SELF   ? change_size(node->base.self, node->self)
           : order == ORDER_CHANGE ? change_size(node->base.total, node->total)
                                   : (uint64_t)call_node_size(node);
}

static int in_order(const void *left, const void *right, void *context)
{
    const CallTree *tree = context;
    const Profile *profile = tree->slice->profile;
    const CallNode *a = left, *b = right;
    if (rank(a, tree->order) != rank(b, tree->order))
        return COMPARE(rank(b, tree->order), rank(a, tree->order));
    if (tree->order != ORDER_NAME && call_node_size(a) != call_node_size(b))
        return COMPARE(call_node_size(b), call_node_size(a));
    int order = profile_compare_labels(profile, a->function, b->function);
    return order ? order : COMPARE(a->function, b->function);
}

Error *call_tree_expand(CallTree *tree, uint32_t node)
{
    if (tree->nodes.items[node].expanded)
        return NULL;
    AUTO_VECTOR Members members = {0};
    TRY(step_members(tree, &tree->nodes.items[node], &members));
    uint32_t first = (uint32_t)tree->nodes.count;
    TRY(add_children(tree, node, &members));
    CallNode *parent = &tree->nodes.items[node];
    parent->expanded = true;
    parent->first_child = first;
    parent->child_count = (uint32_t)tree->nodes.count - first;
    qsort_r(tree->nodes.items + first, parent->child_count, sizeof(CallNode), in_order, tree);
    return NULL;
}

uint32_t call_tree_hottest_child(const CallTree *tree, uint32_t node)
{
    const CallNode *nodes = tree->nodes.items;
    TreeOrder order = tree->order == ORDER_CHANGE ? ORDER_CHANGE : ORDER_SIZE;
    uint32_t first = nodes[node].first_child, best = NO_ID;
    for (uint32_t child = first; child < first + nodes[node].child_count; child++)
        if (best == NO_ID || rank(&nodes[child], order) > rank(&nodes[best], order))
            best = child;
    return best;
}
