#include "formats/web/tree.h"

// A slice node that is yet to be merged. Those of one depth have the same merged parent.
typedef struct {
    uint32_t node, function, depth;
} Pending;

typedef VECTOR(Pending) PendingList;

typedef struct {
    WebRow row;
    uint32_t sample;
} PlacedSample;

void web_tree_free(WebTree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->rows);
    free(tree->row_of_sample);
}

static int last_label_first(const void *left, const void *right, void *profile)
{
    const Pending *a = left, *b = right;
    if (a->function == b->function)
        return 0;
    return profile_compare_labels(profile, b->function, a->function)
               ?: COMPARE(b->function, a->function);
}

static Error *add_children(const Slice *slice, Pending parent, PendingList *children)
{
    const SliceNode *nodes = slice->nodes.items;
    for (uint32_t at = nodes[parent.node].first_child; at != NO_ID; at = nodes[at].next_sibling)
        TRY(vector_push(children, (Pending){at, nodes[at].function, parent.depth + 1}));
    return NULL;
}

static bool belongs_to(const Pending *pending, WebNode node)
{
    return pending->depth == node.depth && pending->function == node.function;
}

static Error *merge_nodes(WebTree *tree, const Slice *slice, uint32_t *merged)
{
    AUTO_VECTOR PendingList stack = {0}, children = {0};
    TRY(vector_push(&stack, (Pending){STACK_ROOT, NO_ID}));
    while (stack.count) {
        const Pending *first = vector_last(&stack);
        WebNode node = {first->depth, first->function, first->depth > 0};
        children.count = 0;
        while (stack.count && belongs_to(vector_last(&stack), node)) {
            Pending member = stack.items[--stack.count];
            merged[member.node] = (uint32_t)tree->nodes.count;
            node.inlined = node.inlined && slice_frame(slice, member.node)->inlined;
            TRY(add_children(slice, member, &children));
        }
        TRY(vector_push(&tree->nodes, node));
        vector_sort_with(&children, last_label_first, (void *)slice->profile);
        VECTOR_EACH (child, &children)
            TRY(vector_push(&stack, *child));
    }
    return NULL;
}

static int in_row_order(const void *left, const void *right)
{
    const WebRow *a = left, *b = right;
    return COMPARE(a->node, b->node) ?: COMPARE(a->thread, b->thread);
}

static Error *merge_samples(WebTree *tree, const Slice *slice, const uint32_t *merged)
{
    const Profile *profile = slice->profile;
    AUTO_VECTOR VECTOR(PlacedSample) placed = {0};
    VECTOR_EACH (sample, &slice->samples) {
        WebRow row = {merged[sample->node], profile->samples.items[sample->sample].thread};
        TRY(vector_push(&placed, (PlacedSample){row, sample->sample}));
    }
    vector_sort(&placed, in_row_order);
    TRY(memory_allocate_ids(profile->samples.count, &tree->row_of_sample));
    VECTOR_EACH (each, &placed) {
        if (!tree->rows.count || in_row_order(vector_last(&tree->rows), &each->row))
            TRY(vector_push(&tree->rows, each->row));
        tree->row_of_sample[each->sample] = (uint32_t)tree->rows.count - 1;
    }
    return NULL;
}

Error *web_tree_build(WebTree *tree, const Slice *slice)
{
    AUTO_FREE uint32_t *merged = NULL; // by the slice's node
    TRY(ALLOCATE(&merged, slice->nodes.count));
    TRY(merge_nodes(tree, slice, merged));
    return merge_samples(tree, slice, merged);
}
