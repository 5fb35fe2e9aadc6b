#include "profile/call_tree.h"

typedef VECTOR(CallMember) Members;

void call_tree_free(CallTree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->members);
    free(TAKE(tree->child_of_function));
}

static void count_member(const CallTree *tree, CallNode *node, CallMember member)
{
    const SliceNode *at = &tree->slice->nodes.items[member.node];
    const SliceNode *origin = &tree->slice->nodes.items[member.origin];
    bool is_inverted = tree->direction == TREE_CALLERS && !tree->of_function;
    int64_t cost = is_inverted ? origin->self : origin->total;
    node->total = value_add(node->total, cost);
    if (tree->direction == TREE_CALLEES)
        node->self = value_add(node->self, at->self);
    else if (at->parent == STACK_ROOT)
        node->self = value_add(node->self, cost);
    node->inlined = node->inlined && slice_frame(tree->slice, member.node)->inlined;
    node->member_count++;
}

static Error *add_outermost_calls(CallTree *tree, CallNode *root)
{
    const Slice *slice = tree->slice;
    root->inlined = true;
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);) {
        const SliceNode *node = &slice->nodes.items[walk.node];
        if (walk.leaving || node->function != root->function)
            continue;
        walk.leaving = true;
        if (!node->total)
            continue;
        CallMember member = {walk.node, walk.node};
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
        for (uint32_t leaf = 1; leaf < tree->slice->nodes.count; leaf++)
            if (nodes[leaf].self)
                TRY(vector_push(next, (CallMember){leaf, leaf}));
        return NULL;
    }
    for (uint32_t i = 0; i < node->member_count; i++) {
        CallMember member = tree->members.items[node->first_member + i];
        const SliceNode *at = &nodes[member.node];
        if (tree->direction == TREE_CALLERS) {
            if (at->parent != STACK_ROOT)
                TRY(vector_push(next, (CallMember){at->parent, member.origin}));
            continue;
        }
        for (uint32_t child = at->first_child; child != NO_ID; child = nodes[child].next_sibling)
            if (nodes[child].total)
                TRY(vector_push(next, (CallMember){child, child}));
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

static int costliest_first(const void *left, const void *right, void *profile)
{
    const CallNode *a = left, *b = right;
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    int order = strcmp(profile_label(profile, a->function), profile_label(profile, b->function));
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
    qsort_r(tree->nodes.items + first, parent->child_count, sizeof(CallNode), costliest_first,
            (void *)tree->slice->profile);
    return NULL;
}
