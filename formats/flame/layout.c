#include "formats/flame/layout.h"

// A call node that is yet to become a box.
typedef struct {
    uint32_t node, row;
    int64_t start;
} Place;

typedef VECTOR(Place) Places;

void flame_layout_free(FlameLayout *layout)
{
    vector_free(&layout->boxes);
}

static int last_name_first(const void *left, const void *right, void *context)
{
    const CallTree *tree = context;
    const Profile *profile = tree->slice->profile;
    uint32_t a = tree->nodes.items[((const Place *)left)->node].function;
    uint32_t b = tree->nodes.items[((const Place *)right)->node].function;
    int order = strcmp(profile_label(profile, b), profile_label(profile, a));
    if (!order)
        order = strcmp(profile_text(profile, profile_module_of(profile, b)->name),
                       profile_text(profile, profile_module_of(profile, a)->name));
    return order ? order : COMPARE(b, a);
}

// Pushes the children that are wide enough, so that they pop from left to right.
static Error *push_children(FlameLayout *layout, CallTree *tree, Place place, Places *pending)
{
    TRY(call_tree_expand(tree, place.node));
    const CallNode *nodes = tree->nodes.items, *parent = &nodes[place.node];
    size_t first = pending->count;
    int64_t used = 0;
    for (uint32_t i = parent->first_child; i < parent->first_child + parent->child_count; i++) {
        int64_t total = nodes[i].total;
        // Only sums that wrapped are negative or exceed their parent's.
        bool fits = total > 0 && total <= parent->total - used;
        if (fits && units_percent(total, slice_total(tree->slice)) >= layout->min_percent) {
            TRY(vector_push(pending, (Place){i, place.row + 1}));
            used += total;
        } else if (!total) {
            layout->vanished = value_add(layout->vanished, nodes[i].base.total);
        } else {
            layout->left_out = value_add(layout->left_out, total);
        }
    }
    qsort_r(pending->items + first, pending->count - first, sizeof(Place), last_name_first, tree);
    for (size_t i = first; i < pending->count; i++) {
        used -= nodes[pending->items[i].node].total;
        pending->items[i].start = place.start + used;
    }
    return NULL;
}

Error *flame_layout_build(FlameLayout *layout, CallTree *tree, double min_percent,
                          size_t most_boxes)
{
    flame_layout_free(layout);
    *layout = (FlameLayout){.min_percent = min_percent};
    AUTO_VECTOR Places pending = {0};
    TRY(vector_push(&pending, (Place){CALL_TREE_ROOT}));
    while (pending.count && layout->boxes.count <= most_boxes) {
        Place place = pending.items[--pending.count];
        const CallNode *node = &tree->nodes.items[place.node];
        FlameBox box = {node->function, place.row,  node->inlined, place.start,
                        node->total,    node->self, node->base};
        TRY(vector_push(&layout->boxes, box));
        layout->row_count = LARGER(layout->row_count, place.row + 1);
        TRY(push_children(layout, tree, place, &pending));
    }
    return NULL;
}

const char *flame_box_name(const Profile *profile, const FlameBox *box)
{
    return box->function == NO_ID ? "all" : profile_label(profile, box->function);
}
