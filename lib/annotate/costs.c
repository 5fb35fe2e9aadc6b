#include "annotate/costs.h"

typedef struct {
    Costs *costs;
    const Slice *slice;
    uint32_t function;
    const CostGrouping *grouping;
    bool *is_within; // by node: it is the function's frame, or one inlined into that
    uint32_t open_calls;
} Tally;

void costs_free(Costs *costs)
{
    table_free(&costs->addresses);
    table_free(&costs->lines);
}

// With frames hidden, an inlined one may lie straight under a frame of another address.
static bool is_inlined_in_parent(const Slice *slice, uint32_t node)
{
    uint32_t parent = slice->nodes.items[node].parent;
    return parent != STACK_ROOT && slice_frame(slice, node)->inlined &&
           slice_frame(slice, node)->offset == slice_frame(slice, parent)->offset;
}

static void note_callees(const Slice *slice, const SliceNode *node, bool with_inlined,
                         PlaceCost *cost)
{
    for (uint32_t at = node->first_child; at != NO_ID; at = slice->nodes.items[at].next_sibling) {
        const SliceNode *child = &slice->nodes.items[at];
        if (child->total > cost->callee_cost &&
            (with_inlined || !is_inlined_in_parent(slice, at))) {
            cost->callee = child->function;
            cost->callee_cost = child->total;
        }
    }
}

static void count(const Slice *slice, SliceWalk walk, bool with_inlined, PlaceCost *cost)
{
    const SliceNode *node = &slice->nodes.items[walk.node];
    if (walk.leaving) {
        cost->open_frames--;
        return;
    }
    if (!cost->callee_cost)
        cost->callee = NO_ID;
    cost->self = value_add(cost->self, node->self);
    if (cost->open_frames++ == 0)
        cost->total = value_add(cost->total, node->total);
    note_callees(slice, node, with_inlined, cost);
}

static Error *visit(Tally *tally, SliceWalk walk)
{
    const Slice *slice = tally->slice;
    Costs *costs = tally->costs;
    const SliceNode *node = &slice->nodes.items[walk.node];
    bool is_own = node->function == tally->function;
    tally->is_within[walk.node] =
        is_own || (tally->is_within[node->parent] && is_inlined_in_parent(slice, walk.node));
    if (!tally->is_within[walk.node] || !node->total)
        return NULL;
    if (walk.leaving) {
        tally->open_calls--;
    } else {
        costs->self = value_add(costs->self, node->self);
        costs->total = value_add(costs->total, tally->open_calls++ ? 0 : node->total);
    }
    const Frame *frame = slice_frame(slice, walk.node);
    AddressCost *address;
    const CostGrouping *grouping = tally->grouping;
    uint64_t place =
        grouping ? grouping->place_of(grouping->context, frame->offset) : frame->offset;
    TRY(table_put(&costs->addresses, &place, &address));
    if (!address->cost.total)
        address->is_inlined = frame->inlined;
    count(slice, walk, false, &address->cost);
    LineCost *line;
    TRY(table_put(&costs->lines, &((LineKey){frame->function, frame->file, frame->line}), &line));
    count(slice, walk, true, &line->cost);
    return NULL;
}

Error *costs_compute(Costs *costs, const Slice *slice, uint32_t function,
                     const CostGrouping *grouping)
{
    costs->slice = slice;
    costs->function = function;
    AUTO_FREE bool *is_within = NULL;
    TRY(ALLOCATE(&is_within, slice->nodes.count));
    Tally tally = {costs, slice, function, grouping, is_within};
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);)
        TRY(visit(&tally, walk));
    return NULL;
}
