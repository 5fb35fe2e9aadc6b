#include "profile/heap_stacks.h"

#include "profile/comparison.h"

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

static void add_sample(const Slice *slice, uint32_t sample, HeapStack *stack)
{
    bool is_of_base = sample_is_of_base(slice->profile, sample);
    VECTOR_EACH (metric, &slice->profile->metrics) {
        int64_t value = metric_value(metric, sample), *sum = &stack->values[metric->heap];
        if (metric->heap)
            *sum = is_of_base ? change_of(value, *sum) : value_add(*sum, value);
    }
    if (is_of_base)
        stack->before = value_add(stack->before, metric_value(slice->metric, sample));
}

static bool is_listed(const Slice *slice, const HeapStack *stack)
{
    const HeapMetricType *type = &HEAP_METRICS[slice->metric->heap];
    return slice->profile->base.is_present
               ? stack->values[slice->metric->heap] > 0
               : stack->values[type->bytes] || stack->values[type->count];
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
        add_sample(slice, sample->sample, &sum->stack);
    }
    VECTOR_EACH (sum, &sums) {
        if (!is_listed(slice, &sum->stack))
            continue;
        TRY(vector_push(&stacks->stacks, sum->stack));
        for (size_t i = 0; i < HEAP_METRIC_END; i++)
            stacks->totals[i] = value_add(stacks->totals[i], sum->stack.values[i]);
    }
    vector_sort_with(&stacks->stacks, costliest_first, stacks);
    return NULL;
}
