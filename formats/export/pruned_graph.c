#include "formats/export/pruned_graph.h"

#include "profile/comparison.h"

void pruned_graph_free(PrunedGraph *graph)
{
    totals_free(&graph->totals);
    vector_free(&graph->functions);
    table_free(&graph->arrows);
}

uint64_t pruned_graph_weight(int64_t value, int64_t base_value)
{
    return change_size(base_value, value);
}

static uint64_t self_weight(const Group *group)
{
    return pruned_graph_weight(group->self, group->base.self);
}

// Changes beneath a function may cancel its own.
static uint64_t total_weight(const Group *group)
{
    return LARGER(pruned_graph_weight(group->total, group->base.total), self_weight(group));
}

static uint64_t arrow_weight(const Arrow *arrow)
{
    return pruned_graph_weight(arrow->value, arrow->base_value);
}

static bool reaches(const PrunedGraph *graph, uint64_t weight, double percent)
{
    return 100 * (double)weight >= percent * (double)graph->whole;
}

typedef struct {
    uint32_t kept;  // the nearest node that is drawn, from this one outwards; or the root
    uint32_t arrow; // that leads to this node, or NO_ID
} NodeLink;

static Error *add_arrow(PrunedGraph *graph, uint32_t id, ArrowKey key, bool is_direct,
                        uint32_t *arrow_id)
{
    const Slice *slice = graph->totals.slice;
    const SliceNode *node = &slice->nodes.items[id];
    TRY(table_intern(&graph->arrows, &key, arrow_id));
    Arrow *arrow = &graph->arrows.items[*arrow_id];
    if (arrow->open++ == 0) {
        arrow->value = value_add(arrow->value, node->total);
        arrow->base_value = value_add(arrow->base_value, slice_node_base(slice, node).total);
    }
    if (slice->metric->calls && slice->calls.count)
        arrow->calls = value_add(arrow->calls, slice->calls.items[id].count);
    arrow->is_indirect |= !is_direct;
    arrow->is_out_of_line |= !slice_frame(slice, id)->inlined;
    return NULL;
}

// A compiler may split a function and inline one part, which then seems to call the other.
static bool is_second_part(const Slice *slice, uint32_t id)
{
    const SliceNode *nodes = slice->nodes.items;
    uint32_t function = nodes[id].function, parent = nodes[id].parent;
    return nodes[parent].function == function && nodes[nodes[parent].parent].function != function &&
           (slice_frame(slice, id)->inlined || slice_frame(slice, parent)->inlined);
}

static Error *find_arrows(PrunedGraph *graph)
{
    const Slice *slice = graph->totals.slice;
    table_free(&graph->arrows);
    AUTO_FREE uint32_t *place_of = NULL; // by function
    TRY(memory_allocate_ids(slice->profile->functions.count, &place_of));
    for (uint32_t i = 0; i < graph->functions.count; i++)
        place_of[graph->functions.items[i]->key.id] = i;
    AUTO_FREE NodeLink *links = NULL;
    TRY(ALLOCATE(&links, slice->nodes.count));
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);) {
        const SliceNode *node = &slice->nodes.items[walk.node];
        NodeLink *link = &links[walk.node];
        if (walk.leaving) {
            if (link->arrow < graph->arrows.count)
                graph->arrows.items[link->arrow].open--;
            continue;
        }
        uint32_t caller = links[node->parent].kept, place = place_of[node->function];
        *link = (NodeLink){place == NO_ID ? caller : walk.node, NO_ID};
        if (place == NO_ID || caller == STACK_ROOT || !slice_node_has_total(slice, node) ||
            is_second_part(slice, walk.node))
            continue;
        ArrowKey key = {place_of[slice->nodes.items[caller].function], place};
        TRY(add_arrow(graph, walk.node, key, caller == node->parent, &link->arrow));
    }
    return NULL;
}

typedef struct {
    const Group *group;
    uint32_t order;
    uint64_t heaviest_in, heaviest_out;
    double interest;
} Candidate;

static int most_interesting_first(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->interest != b->interest ? COMPARE(b->interest, a->interest)
                                      : COMPARE(a->order, b->order);
}

static int in_first_order(const void *left, const void *right)
{
    return COMPARE(((const Candidate *)left)->order, ((const Candidate *)right)->order);
}

// By total alone, long chains of wrappers would crowd out the places where the cost arises. So a
// function counts for its own cost, and for the cost that parts or joins at it.
static Error *keep_most_interesting(PrunedGraph *graph, size_t most)
{
    static const double WORTH_OF_PASSING_ON = 0.01;
    AUTO_VECTOR VECTOR(Candidate) candidates = {0};
    for (uint32_t i = 0; i < graph->functions.count; i++)
        TRY(vector_push(&candidates, (Candidate){graph->functions.items[i], i}));
    VECTOR_EACH (arrow, &graph->arrows) {
        if (arrow->key.caller == arrow->key.callee || !candidates.items)
            continue;
        uint64_t *out = &candidates.items[arrow->key.caller].heaviest_out;
        uint64_t *in = &candidates.items[arrow->key.callee].heaviest_in;
        *out = LARGER(*out, arrow_weight(arrow));
        *in = LARGER(*in, arrow_weight(arrow));
    }
    VECTOR_EACH (candidate, &candidates) {
        uint64_t total = total_weight(candidate->group);
        uint64_t parting = total - SMALLER(total, candidate->heaviest_out);
        uint64_t joining = total - SMALLER(total, candidate->heaviest_in);
        candidate->interest = (double)self_weight(candidate->group) + (double)parting +
                              (double)joining / 2 + WORTH_OF_PASSING_ON * (double)total;
    }
    vector_sort(&candidates, most_interesting_first);
    candidates.count = SMALLER(candidates.count, most);
    vector_sort(&candidates, in_first_order);
    graph->functions.count = 0;
    VECTOR_EACH (candidate, &candidates)
        TRY(vector_push(&graph->functions, candidate->group));
    return NULL;
}

// The heaviest arrow to each function stays, so that none floats free.
static Error *choose_arrows(PrunedGraph *graph, double least_percent)
{
    AUTO_FREE Arrow **heaviest = NULL;
    TRY(ALLOCATE(&heaviest, graph->functions.count));
    VECTOR_EACH (arrow, &graph->arrows) {
        arrow->is_kept = reaches(graph, arrow_weight(arrow), least_percent);
        Arrow **best = &heaviest[arrow->key.callee];
        if (arrow->key.caller != arrow->key.callee &&
            (!*best || arrow_weight(arrow) > arrow_weight(*best)))
            *best = arrow;
    }
    for (size_t i = 0; i < graph->functions.count; i++)
        if (heaviest[i])
            heaviest[i]->is_kept = true;
    return NULL;
}

Error *pruned_graph_build(PrunedGraph *graph, const Slice *slice, const Pruning *pruning)
{
    TRY(totals_compute(&graph->totals, slice, BY_FUNCTION));
    totals_sort(&graph->totals, SORT_TOTAL);
    graph->whole = LARGER(pruned_graph_weight(slice_total(slice), 0),
                          pruned_graph_weight(slice_base_total(slice), 0));
    VECTOR_EACH (group, &graph->totals.groups)
        if ((group->total || group->base.total || group->self) &&
            reaches(graph, total_weight(group), pruning->least_percent))
            TRY(vector_push(&graph->functions, group));
    TRY(find_arrows(graph));
    if (pruning->most_functions && graph->functions.count > pruning->most_functions) {
        TRY(keep_most_interesting(graph, pruning->most_functions));
        TRY(find_arrows(graph));
    }
    return choose_arrows(graph, pruning->least_edge_percent);
}
