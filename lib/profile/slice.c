#include "profile/slice.h"

// What the rules say of a function, and of a stack: the union over its frames.
// The low bits stand for the focus rules, one each.
typedef uint32_t Marks;
enum {
    MARK_IGNORED = 1 << MOST_FOCUS_RULES,
    MARK_HIDDEN = MARK_IGNORED << 1,
    MARK_NEEDED = MARK_IGNORED << 2, // of a stack: a kept sample lies at or beneath it
};

typedef struct {
    Slice *slice;
    Profile *profile;
    const Filter *filter;
    Marks all_focused;
    Marks *frame_marks, *stack_marks;
    uint32_t *node_of_stack;
} Builder;

static void builder_free(Builder *builder)
{
    free(builder->frame_marks);
    free(builder->stack_marks);
    free(builder->node_of_stack);
}

static Error *mark_frames(Builder *builder)
{
    const Profile *profile = builder->profile;
    AUTO_FREE Marks *function_marks = NULL;
    TRY(ALLOCATE(&function_marks, profile->functions.count));
    VECTOR_EACH (rule, &builder->filter->rules) {
        Marks mark = rule->action == RULE_IGNORE ? MARK_IGNORED : MARK_HIDDEN;
        if (rule->action == RULE_FOCUS) {
            mark = builder->all_focused + 1;
            builder->all_focused |= mark;
        }
        for (uint32_t function = 0; function < profile->functions.count; function++)
            if (rule_matches(rule, profile, function))
                function_marks[function] |= mark;
    }
    TRY(ALLOCATE(&builder->frame_marks, profile->frames.count));
    for (size_t i = 0; i < profile->frames.count; i++) {
        const Frame *frame = &profile->frames.items[i];
        bool absent = frame->inlined && builder->filter->no_inline;
        builder->frame_marks[i] = absent ? MARK_HIDDEN : function_marks[frame->function];
    }
    return NULL;
}

static Error *mark_stacks(Builder *builder)
{
    const Profile *profile = builder->profile;
    TRY(ALLOCATE(&builder->stack_marks, profile->stacks.count));
    for (size_t i = 1; i < profile->stacks.count; i++) {
        StackNode stack = profile->stacks.items[i];
        builder->stack_marks[i] =
            builder->stack_marks[stack.parent] | builder->frame_marks[stack.frame];
    }
    return NULL;
}

// Leaves each kept sample with its stack in place of its node.
static Error *choose_samples(Builder *builder)
{
    const Profile *profile = builder->profile;
    Slice *slice = builder->slice;
    AUTO_FREE bool *thread_kept = NULL;
    TRY(ALLOCATE(&thread_kept, profile->threads.count));
    for (size_t i = 0; i < profile->threads.count; i++)
        thread_kept[i] = filter_keeps_thread(builder->filter, profile, &profile->threads.items[i]);

    for (uint32_t i = 0; i < profile->samples.count; i++) {
        Sample sample = profile->samples.items[i];
        Marks *marks = &builder->stack_marks[sample.stack];
        int64_t *whole =
            sample_is_of_base(profile, i) ? &slice->unfiltered_base : &slice->unfiltered_total;
        *whole = value_add(*whole, metric_value(slice->metric, i));
        if (!thread_kept[sample.thread] ||
            (*marks & (builder->all_focused | MARK_IGNORED)) != builder->all_focused)
            continue;
        *marks |= MARK_NEEDED;
        TRY(vector_push(&slice->samples, (SliceSample){i, sample.stack}));
    }
    for (size_t i = profile->stacks.count; i-- > 1;)
        builder->stack_marks[profile->stacks.items[i].parent] |=
            builder->stack_marks[i] & MARK_NEEDED;
    return NULL;
}

static Error *add_node(Slice *slice, uint32_t parent, uint32_t frame, uint32_t *node)
{
    uint32_t function = frame == NO_ID ? NO_ID : slice->profile->frames.items[frame].function;
    *node = (uint32_t)slice->nodes.count;
    return vector_push(&slice->nodes, (SliceNode){parent, frame, function, NO_ID, NO_ID});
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
    TRY(ALLOCATE(&builder->node_of_stack, profile->stacks.count));
    TRY(add_node(slice, NO_ID, NO_ID, &builder->node_of_stack[STACK_ROOT]));
    for (size_t i = 1; i < profile->stacks.count; i++) {
        if (!(builder->stack_marks[i] & MARK_NEEDED))
            continue;
        StackNode stack = profile->stacks.items[i];
        uint32_t parent = builder->node_of_stack[stack.parent];
        if (builder->frame_marks[stack.frame] & MARK_HIDDEN) {
            builder->node_of_stack[i] = parent;
            continue;
        }
        if (builder->filter->fold_recursion)
            parent = skip_recursion(slice, parent, profile->frames.items[stack.frame].function);
        TRY(add_node(slice, parent, stack.frame, &builder->node_of_stack[i]));
    }
    return NULL;
}

static Error *add_costs(Builder *builder)
{
    Slice *slice = builder->slice;
    uint32_t all_hidden = STACK_ROOT;
    VECTOR_EACH (sample, &slice->samples) {
        sample->node = builder->node_of_stack[sample->node];
        if (sample->node == STACK_ROOT && all_hidden == STACK_ROOT) {
            uint32_t marker;
            TRY(profile_add_marker(builder->profile, "[hidden]", &marker));
            TRY(add_node(slice, STACK_ROOT, marker, &all_hidden));
        }
        if (sample->node == STACK_ROOT)
            sample->node = all_hidden;
        SliceNode *node = &slice->nodes.items[sample->node];
        int64_t *self =
            sample_is_of_base(slice->profile, sample->sample) ? &node->base.self : &node->self;
        *self = value_add(*self, metric_value(slice->metric, sample->sample));
    }
    slice_sum_up(slice);
    return NULL;
}

void slice_sum_up(Slice *slice)
{
    for (uint32_t i = (uint32_t)slice->nodes.count; i-- > 1;) {
        SliceNode *node = &slice->nodes.items[i], *parent = &slice->nodes.items[node->parent];
        node->total = value_add(node->total, node->self);
        node->base.total = value_add(node->base.total, node->base.self);
        parent->total = value_add(parent->total, node->total);
        parent->base.total = value_add(parent->base.total, node->base.total);
        node->next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

Error *slice_build(Slice *slice, Profile *profile, const Filter *filter, uint32_t metric)
{
    slice->profile = profile;
    slice->metric = &profile->metrics.items[metric];
    slice->nodes.count = slice->samples.count = 0;
    slice->unfiltered_total = slice->unfiltered_base = 0;
    SCOPED(builder_free) Builder builder = {.slice = slice, .profile = profile, .filter = filter};
    TRY(mark_frames(&builder));
    TRY(mark_stacks(&builder));
    TRY(choose_samples(&builder));
    TRY(add_nodes(&builder));
    return add_costs(&builder);
}

void slice_free(Slice *slice)
{
    vector_free(&slice->nodes);
    vector_free(&slice->samples);
}
