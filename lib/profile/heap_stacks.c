#include "profile/heap_stacks.h"

typedef struct {
    uint32_t parent, function;
    StringId file;
    uint32_t line;
} Place;

void heap_stacks_free(HeapStacks *stacks)
{
    vector_free(&stacks->stacks);
}

// Gives nodes that would be shown alike the same id.
static Error *merge_nodes(const Slice *slice, uint32_t *place_of)
{
    AUTO_TABLE TABLE(Place) places = {0};
    place_of[STACK_ROOT] = NO_ID;
    for (uint32_t i = 1; i < slice->nodes.count; i++) {
        const Frame *frame = slice_frame(slice, i);
        Place place = {place_of[slice->nodes.items[i].parent], frame->function, frame->file,
                       frame->line};
        TRY(table_intern(&places, &place, &place_of[i]));
    }
    return NULL;
}

static int costliest_first(const void *left, const void *right, void *context)
{
    const HeapStack *a = left, *b = right;
    HeapMetric chosen = ((const HeapStacks *)context)->slice->metric->heap;
    const HeapMetric keys[] = {chosen, HEAP_METRICS[chosen].bytes, HEAP_METRICS[chosen].count};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (a->values[keys[i]] != b->values[keys[i]])
            return COMPARE(b->values[keys[i]], a->values[keys[i]]);
    return COMPARE(a->node, b->node);
}

static void add_sample(const Profile *profile, uint32_t sample, int64_t *values)
{
    VECTOR_EACH (metric, &profile->metrics)
        if (metric->heap)
            values[metric->heap] = value_add(values[metric->heap], metric_value(metric, sample));
}

Error *heap_stacks_compute(HeapStacks *stacks, const Slice *slice)
{
    stacks->slice = slice;
    AUTO_FREE uint32_t *place_of = NULL;
    TRY(ALLOCATE(&place_of, slice->nodes.count));
    TRY(merge_nodes(slice, place_of));
    typedef struct {
        uint32_t place;
        HeapStack stack;
    } Sum;
    AUTO_TABLE TABLE(Sum) sums = {0};
    VECTOR_EACH (sample, &slice->samples) {
        Sum *sum;
        TRY(table_put(&sums, &place_of[sample->node], &sum));
        sum->stack.node = sample->node;
        add_sample(slice->profile, sample->sample, sum->stack.values);
        add_sample(slice->profile, sample->sample, stacks->totals);
    }
    const HeapMetricType *type = &HEAP_METRICS[slice->metric->heap];
    VECTOR_EACH (sum, &sums)
        if (sum->stack.values[type->bytes] || sum->stack.values[type->count])
            TRY(vector_push(&stacks->stacks, sum->stack));
    vector_sort_with(&stacks->stacks, costliest_first, stacks);
    return NULL;
}
