#include "profile/slice.h"

#include "profile/call_rules.h"

// The bits of CallRules.by_function, for a frame, and for a stack: the union over its frames.
typedef uint32_t Marks;
enum { MARK_NEEDED = CALL_IS_IGNORED << 1 }; // of a stack: a kept sample lies at or beneath it

typedef struct {
    Slice *slice;
    Profile *profile;
    const Filter *filter;
    CallRules rules;
    Marks *frame_marks, *step_marks;
    uint32_t *node_of_step;
} Builder;

static void builder_free(Builder *builder)
{
    call_rules_free(&builder->rules);
    free(builder->frame_marks);
    free(builder->step_marks);
    free(builder->node_of_step);
}

static Error *mark_frames(Builder *builder)
{
    const Profile *profile = builder->profile;
    TRY(ALLOCATE(&builder->frame_marks, profile->frames.count));
    for (size_t i = 0; i < profile->frames.count; i++) {
        const Frame *frame = &profile->frames.items[i];
        bool absent = frame->inlined && builder->filter->no_inline;
        builder->frame_marks[i] =
            absent ? CALL_IS_HIDDEN : builder->rules.by_function[frame->function];
    }
    return NULL;
}

static bool drops_stacks(const Filter *filter)
{
    VECTOR_EACH (rule, &filter->rules)
        if (rule->action != RULE_HIDE)
            return true;
    return false;
}

static Error *mark_stacks(Builder *builder)
{
    const Profile *profile = builder->profile;
    TRY(ALLOCATE(&builder->step_marks, profile->stacks.count));
    if (!drops_stacks(builder->filter))
        return NULL;
    for (size_t i = 1; i < profile->stacks.count; i++) {
        OutlineStep step = builder->slice->outline.steps.items[i];
        builder->step_marks[i] =
            builder->step_marks[step.parent] | builder->frame_marks[step.frame];
    }
    return NULL;
}

// Leaves each kept sample with its step in place of its node.
static Error *choose_samples(Builder *builder)
{
    const Profile *profile = builder->profile;
    Slice *slice = builder->slice;
    const bool *keeps_thread = builder->rules.keeps_thread;
    Marks focus = builder->rules.whole_focus;
    VECTOR_EACH (sample, &slice->outline.samples) {
        Marks *marks = &builder->step_marks[sample->step];
        int64_t *whole = profile->threads.items[sample->thread].in_base ? &slice->unfiltered_base
                                                                        : &slice->unfiltered_total;
        *whole = value_add(*whole, metric_value(slice->metric, sample->sample));
        if (!keeps_thread[sample->thread] || (*marks & (focus | CALL_IS_IGNORED)) != focus)
            continue;
        *marks |= MARK_NEEDED;
        TRY(vector_push(&slice->samples, (SliceSample){sample->sample, sample->step}));
    }
    for (size_t i = profile->stacks.count; i-- > 1;)
        builder->step_marks[slice->outline.steps.items[i].parent] |=
            builder->step_marks[i] & MARK_NEEDED;
    return NULL;
}

// There is room. The node is written in place, as a copy through vector_push takes twice as long.
static inline uint32_t add_node(Slice *slice, uint32_t parent, OutlineStep step)
{
    SliceNode *node = &slice->nodes.items[slice->nodes.count];
    slice_look_ahead(node, 1);
    node->parent = parent;
    node->frame = step.frame;
    node->function = step.function;
    node->first_child = node->next_sibling = NO_ID;
    node->may_recur = step.recurs;
    node->self = node->total = 0;
    return (uint32_t)slice->nodes.count++;
}

// The caller of `node`'s outermost call of the function, or `node` if there is no such call.
static uint32_t skip_recursion(const Slice *slice, uint32_t node, uint32_t function)
{
    for (uint32_t at = node; at != STACK_ROOT; at = slice->nodes.items[at].parent)
        if (slice->nodes.items[at].function == function)
            return slice->nodes.items[at].parent;
    return node;
}

static Error *add_nodes(Builder *builder)
{
    const Profile *profile = builder->profile;
    Slice *slice = builder->slice;
    TRY(vector_reserve(&slice->nodes, profile->stacks.count + 1)); // one more for [hidden]
    // Each step's node takes the place of its marks.
    uint32_t *node_of_step = builder->node_of_step = TAKE(builder->step_marks);
    const Marks *step_marks = node_of_step;
    node_of_step[STACK_ROOT] =
        add_node(slice, NO_ID, (OutlineStep){.frame = NO_ID, .function = NO_ID});
    for (size_t i = 1; i < profile->stacks.count; i++) {
        if (!(step_marks[i] & MARK_NEEDED))
            continue;
        OutlineStep step = slice->outline.steps.items[i];
        uint32_t parent = node_of_step[step.parent];
        if (builder->frame_marks[step.frame] & CALL_IS_HIDDEN) {
            node_of_step[i] = parent;
            continue;
        }
        if (step.recurs && builder->filter->fold_recursion) {
            parent = skip_recursion(slice, parent, step.function);
            step.recurs = false;
        }
        node_of_step[i] = add_node(slice, parent, step);
    }
    return NULL;
}

static bool has_base_threads(const Profile *profile)
{
    VECTOR_EACH (thread, &profile->threads)
        if (thread->in_base)
            return true;
    return false;
}

static Error *add_costs(Builder *builder)
{
    Slice *slice = builder->slice;
    uint32_t all_hidden = STACK_ROOT;
    if (has_base_threads(slice->profile))
        TRY(vector_resize(&slice->bases, slice->nodes.count + 1)); // one more for [hidden]
    VECTOR_EACH (sample, &slice->samples) {
        sample->node = builder->node_of_step[sample->node];
        if (sample->node == STACK_ROOT && all_hidden == STACK_ROOT) {
            uint32_t marker;
            TRY(profile_add_marker(builder->profile, "[hidden]", &marker));
            uint32_t function = slice->profile->frames.items[marker].function;
            all_hidden = add_node(slice, STACK_ROOT, (OutlineStep){STACK_ROOT, marker, function});
        }
        if (sample->node == STACK_ROOT)
            sample->node = all_hidden;
        SliceNode *node = &slice->nodes.items[sample->node];
        slice_look_ahead(node, 1);
        int64_t *self = sample_is_of_base(slice->profile, sample->sample)
                            ? &slice->bases.items[sample->node].self
                            : &node->self;
        *self = value_add(*self, slice_value(slice, slice->metric, *sample));
    }
    slice->bases.count = SMALLER(slice->bases.count, slice->nodes.count);
    slice_sum_up(slice);
    return NULL;
}

void slice_sum_up(Slice *slice)
{
    for (uint32_t i = (uint32_t)slice->nodes.count; i-- > 1;) {
        SliceNode *node = &slice->nodes.items[i], *parent = &slice->nodes.items[node->parent];
        slice_look_ahead(node, -1);
        node->total = value_add(node->total, node->self);
        parent->total = value_add(parent->total, node->total);
        node->next_sibling = parent->first_child;
        parent->first_child = i;
    }
    for (size_t i = slice->bases.count; i-- > 1;) {
        BaseCost *cost = &slice->bases.items[i];
        BaseCost *parent = &slice->bases.items[slice->nodes.items[i].parent];
        cost->total = value_add(cost->total, cost->self);
        parent->total = value_add(parent->total, cost->total);
    }
}

bool slice_shows_leaf(const Slice *slice, SliceSample sample)
{
    const Profile *profile = slice->profile;
    return profile->stacks.items[profile->samples.items[sample.sample].stack].frame ==
           slice->nodes.items[sample.node].frame;
}

static Error *add_calls(Slice *slice)
{
    const Profile *profile = slice->profile;
    const Metric *count = profile_call_metric(profile, CALL_COUNT);
    const Metric *time = profile_call_metric(profile, CALL_TIME);
    bool go_together = slice->metric->calls || (profile->calls.is_traced && !slice->metric->heap);
    if (!count || !go_together || profile->base.is_present)
        return NULL;
    TRY(vector_resize(&slice->calls, slice->nodes.count));
    CallCost *costs = slice->calls.items;
    VECTOR_EACH (sample, &slice->samples) {
        CallCost *cost = &costs[sample->node];
        cost->count = value_add(cost->count, slice_value(slice, count, *sample));
        cost->self = value_add(cost->self, time ? metric_value(time, sample->sample) : 0);
    }
    for (size_t i = slice->nodes.count; i-- > 1;) {
        CallCost *parent = &costs[slice->nodes.items[i].parent];
        costs[i].total = value_add(costs[i].total, costs[i].self);
        parent->total = value_add(parent->total, costs[i].total);
    }
    return NULL;
}

Error *slice_build(Slice *slice, Profile *profile, const Filter *filter, uint32_t metric)
{
    slice->profile = profile;
    slice->metric = &profile->metrics.items[metric];
    slice->nodes.count = slice->samples.count = slice->bases.count = slice->calls.count = 0;
    slice->unfiltered_total = slice->unfiltered_base = 0;
    SCOPED(builder_free) Builder builder = {.slice = slice, .profile = profile, .filter = filter};
    TRY(outline_update(&slice->outline, profile));
    TRY(call_rules_init(&builder.rules, profile, filter));
    TRY(mark_frames(&builder));
    TRY(mark_stacks(&builder));
    TRY(choose_samples(&builder));
    TRY(add_nodes(&builder));
    TRY(add_costs(&builder));
    return add_calls(slice);
}

void slice_free(Slice *slice)
{
    vector_free(&slice->nodes);
    vector_free(&slice->samples);
    vector_free(&slice->bases);
    vector_free(&slice->calls);
    outline_free(&slice->outline);
}
