#include "formats/pprof/fit.h"

#include <math.h>

// Stacks as a tree in which siblings differ, and the samples in the order of its nodes. Of a
// Slice, only what the writer reads is filled in.
typedef struct {
    Slice slice;
    TABLE(StackNode) known; // by node - 1
} Tree;

static void tree_free(Tree *tree)
{
    slice_free(&tree->slice);
    table_free(&tree->known);
}

static Error *tree_child(Tree *tree, uint32_t parent, uint32_t frame, uint32_t *child)
{
    TRY(table_intern(&tree->known, &((StackNode){parent, frame}), child));
    if (++*child < tree->slice.nodes.count)
        return NULL;
    return vector_push(&tree->slice.nodes, (SliceNode){parent, frame});
}

static int compare_nodes(const void *a, const void *b)
{
    return COMPARE(((const SliceSample *)a)->node, ((const SliceSample *)b)->node);
}

static bool has_value(const PprofLayout *layout, SliceSample sample)
{
    for (size_t i = 0; i < layout->value_count; i++)
        if (metric_value(layout->values[i].metric, sample.sample))
            return true;
    return false;
}

// Copies the stacks, with the frame that `frames` has for each node. NO_ID there stands for the
// parent's place, where a branch is already folded.
static Error *tree_build(Tree *tree, const Slice *from, const PprofLayout *layout,
                         const uint32_t *frames)
{
    tree->slice = (Slice){.profile = from->profile, .metric = from->metric};
    TRY(vector_push(&tree->slice.nodes, (SliceNode){NO_ID, NO_ID}));
    AUTO_FREE uint32_t *places = NULL;
    TRY(ALLOCATE(&places, from->nodes.count));
    for (size_t i = 1; i < from->nodes.count; i++) {
        places[i] = places[from->nodes.items[i].parent];
        if (frames[i] != NO_ID)
            TRY(tree_child(tree, places[i], frames[i], &places[i]));
    }
    VECTOR_EACH (sample, &from->samples)
        if (has_value(layout, *sample))
            TRY(vector_push(&tree->slice.samples,
                            (SliceSample){sample->sample, places[sample->node]}));
    vector_sort(&tree->slice.samples, compare_nodes);
    return NULL;
}

// With `by_function`, the first frame that is met stands for all of its function.
static Error *tree_merge(Tree *tree, const Slice *from, const PprofLayout *layout, bool by_function)
{
    AUTO_FREE uint32_t *frames = NULL;
    AUTO_FREE uint32_t *firsts = NULL;
    TRY(memory_allocate_ids(from->nodes.count, &frames));
    TRY(memory_allocate_ids(from->profile->functions.count, &firsts));
    for (uint32_t i = 1; i < from->nodes.count; i++) {
        uint32_t *first = &firsts[slice_frame(from, i)->function];
        if (*first == NO_ID || !by_function)
            *first = from->nodes.items[i].frame;
        frames[i] = *first;
    }
    return tree_build(tree, from, layout, frames);
}

typedef struct {
    const Slice *slice;
    PprofLayout layout;
    PprofLimits limits;
    Buffer *plain;
    bool fits;
} Attempt;

static Error *attempt_tree(Attempt *attempt, const Tree *tree)
{
    size_t stacks = 0;
    VECTOR_EACH (sample, &tree->slice.samples)
        stacks += sample == tree->slice.samples.items || sample[-1].node != sample->node;
    if (stacks > attempt->limits.samples)
        return NULL;
    PprofLayout layout = attempt->layout;
    layout.stacks = &tree->slice;
    buffer_clear(attempt->plain);
    TRY(pprof_encode(attempt->slice, &layout, attempt->plain));
    attempt->fits = buffer_size(attempt->plain) <= attempt->limits.bytes;
    return NULL;
}

// Each node's largest share of any value, with all that is beneath it.
static Error *weigh(const Slice *stacks, const PprofLayout *layout, double *weights)
{
    for (size_t value = 0; value < layout->value_count; value++) {
        AUTO_FREE double *sums = NULL;
        TRY(ALLOCATE(&sums, stacks->nodes.count));
        VECTOR_EACH (sample, &stacks->samples)
            sums[sample->node] +=
                (double)metric_value(layout->values[value].metric, sample->sample);
        for (size_t i = stacks->nodes.count - 1; i; i--)
            sums[stacks->nodes.items[i].parent] += sums[i];
        for (size_t i = 0; sums[STACK_ROOT] > 0 && i < stacks->nodes.count; i++)
            weights[i] = fmax(weights[i], sums[i] / sums[STACK_ROOT]);
    }
    return NULL;
}

// A parent weighs no less than its child and has a lower index, so it comes first.
static int compare_weights(const void *a, const void *b, void *context)
{
    const double *weights = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = COMPARE(weights[second], weights[first]);
    return order ? order : COMPARE(first, second);
}

static double folded_percent(const Slice *stacks, const PprofLayout *layout, uint32_t marker)
{
    double most = 0;
    for (size_t i = 0; i < layout->value_count; i++) {
        int64_t sums[2] = {0};
        VECTOR_EACH (sample, &stacks->samples) {
            int64_t *sum = &sums[stacks->nodes.items[sample->node].frame == marker];
            *sum = value_add(*sum, metric_value(layout->values[i].metric, sample->sample));
        }
        most = fmax(most, units_percent(sums[true], value_add(sums[false], sums[true])));
    }
    return most;
}

// Keeps the first `kept` nodes of `order`.
static Error *tree_fold(Tree *tree, const Slice *from, const PprofLayout *layout,
                        const IdVector *order, size_t kept, uint32_t marker)
{
    AUTO_FREE uint32_t *frames = NULL;
    TRY(memory_allocate_ids(from->nodes.count, &frames));
    for (size_t i = 1; i < kept; i++)
        frames[order->items[i]] = from->nodes.items[order->items[i]].frame;
    // Children first, while only the kept nodes have a frame.
    for (size_t i = from->nodes.count - 1; i; i--) {
        uint32_t parent = from->nodes.items[i].parent;
        if (frames[i] == NO_ID && (parent == STACK_ROOT || frames[parent] != NO_ID))
            frames[i] = marker;
    }
    return tree_build(tree, from, layout, frames);
}

static Error *fold_until_fit(Attempt *attempt, const Slice *stacks, uint32_t marker,
                             PprofLoss *loss)
{
    enum { MOST_NODES_A_SAMPLE = 64 };
    AUTO_FREE double *weights = NULL;
    TRY(ALLOCATE(&weights, stacks->nodes.count));
    TRY(weigh(stacks, &attempt->layout, weights));
    AUTO_VECTOR IdVector order = {0};
    for (uint32_t i = 0; i < stacks->nodes.count; i++)
        if (i == STACK_ROOT || weights[i] > 0)
            TRY(vector_push(&order, i));
    vector_sort_with(&order, compare_weights, weights);
    size_t kept = SMALLER(order.count, MOST_NODES_A_SAMPLE * attempt->limits.samples);
    while (!attempt->fits && (kept = kept * 7 / 8)) {
        SCOPED(tree_free) Tree tree = {0};
        TRY(tree_fold(&tree, stacks, &attempt->layout, &order, kept, marker));
        TRY(attempt_tree(attempt, &tree));
        loss->folded_percent = folded_percent(&tree.slice, &attempt->layout, marker);
    }
    return attempt->fits ? NULL : error_new("even one stack passes the server's limit on size");
}

Error *pprof_encode_within(Profile *profile, const Slice *slice, const PprofLayout *layout,
                           PprofLimits limits, Buffer *plain, PprofLoss *loss)
{
    Attempt attempt = {slice, *layout, limits, plain};
    attempt.layout.tasks = PPROF_TASKS_MERGED;
    *loss = (PprofLoss){0};
    SCOPED(tree_free) Tree by_frame = {0};
    TRY(tree_merge(&by_frame, slice, layout, false));
    TRY(attempt_tree(&attempt, &by_frame));
    if (attempt.fits)
        return NULL;

    loss->lost_lines = attempt.layout.names_only = true;
    attempt.layout.comment = "lines are left out to fit the server's limits";
    SCOPED(tree_free) Tree by_function = {0};
    TRY(tree_merge(&by_function, &by_frame.slice, layout, true));
    TRY(attempt_tree(&attempt, &by_function));
    if (attempt.fits)
        return NULL;

    attempt.layout.comment = "to fit the server's limits, lines are left out and the lightest "
                             "stacks end in " FOLDED_NAME;
    uint32_t marker;
    TRY(profile_add_marker(profile, FOLDED_NAME, &marker));
    return fold_until_fit(&attempt, &by_function.slice, marker, loss);
}
