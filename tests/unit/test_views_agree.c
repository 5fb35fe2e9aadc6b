// Random profiles under random filters: every view must give what a plain walk over each sample's
// frames gives.
#include <inttypes.h>

#include "formats/folded.h"
#include "profile/call_tree.h"
#include "profile/comparison.h"
#include "profile/totals.h"
#include "tests/unit/check.h"
#include "tests/unit/profile_builder.h"
#include "tests/unit/random.h"

enum { SEEDS = 300, MOST_SAMPLES = 40, DEEPEST = 8 };

// Names are single letters, so that a pattern is a set of them and the model needs no regex.
// There are few, to make recursion and shared prefixes common.
static const char *const FRAMES[] = {
    "a#a.c:1",       "a#a.c:2", "b#a.c:7", "c#c.c:3",  "c@libx",        "d(int)#c.c:5",
    "d(long)#c.c:6", "e@libx",  "f@libx",  "+b#a.c:7", "+g@libx#g.h:4", "+h#g.h:9",
};
static const char *const LETTER_SETS[] = {"a", "b", "c", "d", "g", "ab", "eh", "acef"};
static const char *const THREAD_NAMES[] = {"app", "io", "child", "io"};

typedef struct {
    const Frame *frames[DEEPEST]; // outermost first
    size_t depth;
    uint32_t thread;
    int64_t value;
} Stack;

typedef struct {
    ProfileBuilder builder;
    Random random;
    const char *focus[2], *ignore, *hide; // sets of letters, or NULL
    char patterns[4][16];                 // the filter refers to them
    size_t pattern_count;
    uint32_t pid, tid; // or 0
    const char *comm;  // or NULL
    uint32_t metric;
    VECTOR(Stack) stacks; // what the filter should leave
    int64_t total, unfiltered_total;
} Case;

#define assert_same(c, actual, expected)                                                    \
    do {                                                                                    \
        int64_t actual_ = (actual), expected_ = (expected);                                 \
        if (actual_ != expected_)                                                           \
            fail_msg("seed %" PRIu64 ": %s is %" PRId64 ", not %" PRId64, (c)->random.seed, \
                     #actual, actual_, expected_);                                          \
    } while (0)

static bool one_in(Case *c, uint32_t odds)
{
    return random_below(&c->random, odds) == 0;
}

static void add_samples(Case *c, ProfileBuilder *builder)
{
    for (uint32_t left = random_below(&c->random, MOST_SAMPLES); left; left--) {
        uint32_t thread = random_below(&c->random, COUNT_OF(THREAD_NAMES));
        builder_thread(builder, 100 + thread / 2 * 2, 100 + thread, THREAD_NAMES[thread]);
        SCOPED(buffer_free) Buffer text = {0};
        for (uint32_t depth = 1 + random_below(&c->random, DEEPEST); depth; depth--)
            buffer_put_format(&text, "%s;", random_pick(&c->random, FRAMES));
        builder_add(builder, buffer_text(&text), one_in(c, 8) ? 0 : random_below(&c->random, 1000));
    }
}

static const char *maybe_add_rule(Case *c, RuleAction action)
{
    if (!one_in(c, 3))
        return NULL;
    const char *letters = random_pick(&c->random, LETTER_SETS);
    char *pattern = c->patterns[c->pattern_count++];
    snprintf(pattern, sizeof *c->patterns, "^[%s]$", letters);
    assert_ok(filter_add_pattern(&c->builder.filter, action, pattern));
    return letters;
}

static void choose_filter(Case *c)
{
    Filter *filter = &c->builder.filter;
    c->focus[0] = maybe_add_rule(c, RULE_FOCUS);
    c->ignore = maybe_add_rule(c, RULE_IGNORE);
    c->hide = maybe_add_rule(c, RULE_HIDE);
    c->focus[1] = maybe_add_rule(c, RULE_FOCUS);
    filter->no_inline = one_in(c, 3);
    filter->fold_recursion = one_in(c, 3);
    c->metric = one_in(c, 4) ? BUILT_SAMPLES : BUILT_CPU;
    if (one_in(c, 6)) {
        c->pid = one_in(c, 2) ? 100 : 102;
        assert_ok(vector_push(&filter->pids, c->pid));
    }
    if (one_in(c, 8)) {
        c->tid = 100 + random_below(&c->random, COUNT_OF(THREAD_NAMES));
        assert_ok(vector_push(&filter->tids, c->tid));
    }
    if (one_in(c, 6)) {
        c->comm = random_pick(&c->random, THREAD_NAMES);
        assert_ok(filter_add_comm(filter, c->comm));
    }
}

static const char *name_of(const Case *c, const Frame *frame)
{
    const Profile *profile = &c->builder.profile;
    return profile_text(profile, profile_function(profile, frame->function)->name);
}

static bool holds_letter(const Case *c, const Stack *stack, const char *letters)
{
    for (size_t i = 0; i < stack->depth; i++)
        if (strchr(letters, *name_of(c, stack->frames[i])))
            return true;
    return false;
}

static bool is_kept(const Case *c, const Stack *stack)
{
    const Profile *profile = &c->builder.profile;
    const Thread *thread = &profile->threads.items[stack->thread];
    const Process *process = &profile->processes.items[thread->process];
    return (!c->pid || c->pid == process->key.id) && (!c->tid || c->tid == thread->key.id) &&
           (!c->comm || strcmp(c->comm, profile_text(profile, thread->name)) == 0 ||
            strcmp(c->comm, profile_text(profile, process->name)) == 0) &&
           (!c->focus[0] || holds_letter(c, stack, c->focus[0])) &&
           (!c->focus[1] || holds_letter(c, stack, c->focus[1])) &&
           (!c->ignore || !holds_letter(c, stack, c->ignore));
}

// The position of the function's outermost call, or the depth.
static size_t position_of(const Stack *stack, uint32_t function)
{
    size_t at = 0;
    while (at < stack->depth && stack->frames[at]->function != function)
        at++;
    return at;
}

static Stack read_stack(const Case *c, uint32_t id)
{
    const Profile *profile = &c->builder.profile;
    Sample sample = profile->samples.items[id];
    Stack stack = {.thread = sample.thread,
                   .value = metric_value(&profile->metrics.items[c->metric], id)};
    for (uint32_t at = sample.stack; at != STACK_ROOT; at = profile->stacks.items[at].parent) {
        const Frame *frame = &profile->frames.items[profile->stacks.items[at].frame];
        if (frame->inlined && c->builder.filter.no_inline)
            continue;
        memmove(stack.frames + 1, stack.frames, stack.depth++ * sizeof *stack.frames);
        stack.frames[0] = frame;
    }
    return stack;
}

static Stack trim_stack(const Case *c, const Stack *whole, const Frame *hidden)
{
    Stack stack = {.thread = whole->thread, .value = whole->value};
    for (size_t i = 0; i < whole->depth; i++) {
        const Frame *frame = whole->frames[i];
        if (c->hide && strchr(c->hide, *name_of(c, frame)))
            continue;
        if (c->builder.filter.fold_recursion)
            stack.depth = position_of(&stack, frame->function);
        stack.frames[stack.depth++] = frame;
    }
    if (!stack.depth)
        stack.frames[stack.depth++] = hidden;
    return stack;
}

static void case_init(Case *c, uint64_t seed)
{
    *c = (Case){.random = {seed}};
    builder_init(&c->builder);
    add_samples(c, &c->builder);
    choose_filter(c);
    builder_slice(&c->builder, c->metric);
    Profile *profile = &c->builder.profile;
    uint32_t hidden;
    assert_ok(profile_add_marker(profile, "[hidden]", &hidden));
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        Stack stack = read_stack(c, i);
        c->unfiltered_total += stack.value;
        if (!stack.value || !is_kept(c, &stack))
            continue;
        assert_ok(vector_push(&c->stacks, trim_stack(c, &stack, &profile->frames.items[hidden])));
        c->total += stack.value;
    }
}

static void for_each_case(void (*check)(Case *c))
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Case c;
        case_init(&c, seed);
        check(&c);
        vector_free(&c.stacks);
        builder_free(&c.builder);
    }
}

static void check_slice(Case *c)
{
    const Slice *slice = &c->builder.slice;
    assert_same(c, slice_total(slice), c->total);
    assert_same(c, slice->unfiltered_total, c->unfiltered_total);
    int64_t walked = 0;
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);)
        walked += walk.leaving ? 0 : slice->nodes.items[walk.node].self;
    assert_same(c, walked, c->total);
}

static bool is_in_group(const Case *c, const Stack *stack, size_t at, Grouping grouping,
                        GroupKey key)
{
    const Profile *profile = &c->builder.profile;
    const Frame *frame = stack->frames[at];
    uint32_t module = profile_function(profile, frame->function)->key.module;
    switch (grouping) {
    case BY_FUNCTION:
        return frame->function == key.id;
    case BY_LINE:
        return frame->function == key.id && frame->file == key.file && frame->line == key.line;
    case BY_FILE:
        return frame->file == key.file && (frame->file || module == key.id);
    case BY_MODULE:
        return module == key.id;
    case BY_THREAD:
        return stack->thread == key.id;
    default:
        return profile->threads.items[stack->thread].process == key.id;
    }
}

static Group sum_group(const Case *c, Grouping grouping, GroupKey key)
{
    Group sum = {key};
    VECTOR_EACH (stack, &c->stacks) {
        bool holds = false;
        for (size_t at = 0; at < stack->depth; at++)
            holds |= is_in_group(c, stack, at, grouping, key);
        sum.total += holds ? stack->value : 0;
        sum.self += is_in_group(c, stack, stack->depth - 1, grouping, key) ? stack->value : 0;
    }
    return sum;
}

static void check_every_frame_has_one_group(const Case *c, const Totals *totals)
{
    VECTOR_EACH (stack, &c->stacks) {
        for (size_t at = 0; at < stack->depth; at++) {
            int64_t groups = 0;
            VECTOR_EACH (group, &totals->groups)
                groups += is_in_group(c, stack, at, totals->grouping, group->key);
            assert_same(c, groups, 1);
        }
    }
}

static void check_totals(Case *c)
{
    for (Grouping grouping = BY_FUNCTION; grouping <= BY_PROCESS; grouping++) {
        SCOPED(totals_free) Totals totals = {0};
        assert_ok(totals_compute(&totals, &c->builder.slice, grouping));
        check_every_frame_has_one_group(c, &totals);
        totals_sort(&totals, SORT_TOTAL);
        VECTOR_EACH (group, &totals.groups) {
            Group expected = sum_group(c, grouping, group->key);
            assert_same(c, group->self, expected.self);
            assert_same(c, group->total, expected.total);
            assert_true(group == totals.groups.items || group[-1].total >= group->total);
        }
    }
}

// The functions that a tree should pass for this stack, from its root on. Returns their number.
static size_t route_of(const CallTree *tree, const Stack *stack, uint32_t *route)
{
    bool down = tree->direction == TREE_CALLEES;
    size_t length = 0, at = down ? 0 : stack->depth - 1;
    if (tree->of_function)
        at = position_of(stack, tree->nodes.items[CALL_TREE_ROOT].function);
    else
        route[length++] = NO_ID;
    for (; at < stack->depth; at = down ? at + 1 : at - 1)
        route[length++] = stack->frames[at]->function;
    return length;
}

static CallNode sum_call_node(const Case *c, const CallTree *tree, uint32_t id)
{
    uint32_t path[DEEPEST + 1], route[DEEPEST + 1];
    size_t start = COUNT_OF(path);
    for (; id != NO_ID; id = tree->nodes.items[id].parent)
        path[--start] = tree->nodes.items[id].function;
    size_t length = COUNT_OF(path) - start;
    CallNode sum = {0};
    VECTOR_EACH (stack, &c->stacks) {
        size_t route_length = route_of(tree, stack, route);
        if (route_length < length || memcmp(route, path + start, length * sizeof *path) != 0)
            continue;
        sum.total += stack->value;
        sum.self += route_length == length ? stack->value : 0;
    }
    return sum;
}

static void check_tree(const Case *c, TreeDirection direction, uint32_t function)
{
    SCOPED(call_tree_free) CallTree tree = {0};
    assert_ok(call_tree_init(&tree, &c->builder.slice, direction, function));
    for (uint32_t id = 0; id < tree.nodes.count; id++) {
        assert_ok(call_tree_expand(&tree, id));
        const CallNode *node = &tree.nodes.items[id];
        CallNode expected = sum_call_node(c, &tree, id);
        assert_same(c, node->total, expected.total);
        assert_same(c, node->self, expected.self);
        const CallNode *children = tree.nodes.items + node->first_child;
        int64_t accounted = node->self;
        for (uint32_t i = 0; i < node->child_count; i++) {
            accounted += children[i].total;
            assert_true(!i || children[i - 1].total >= children[i].total);
        }
        assert_same(c, accounted, node->total);
    }
}

static void check_trees(Case *c)
{
    for (TreeDirection direction = TREE_CALLEES; direction <= TREE_CALLERS; direction++) {
        check_tree(c, direction, NO_ID);
        for (uint32_t function = 0; function < c->builder.profile.functions.count; function++)
            check_tree(c, direction, function);
    }
}

static int64_t sum_folded_line(const Case *c, const char *line)
{
    int64_t sum = 0;
    VECTOR_EACH (stack, &c->stacks) {
        SCOPED(buffer_free) Buffer text = {0};
        for (size_t i = 0; i < stack->depth; i++)
            buffer_put_format(&text, "%s%s%s", i ? ";" : "", name_of(c, stack->frames[i]),
                              stack->frames[i]->inlined ? "_[i]" : "");
        sum += strcmp(buffer_text(&text), line) == 0 ? stack->value : 0;
    }
    return sum;
}

static void check_folded(Case *c)
{
    assert_ok(folded_write(c->builder.stream, &c->builder.slice));
    AUTO_FREE char *text = strdup(builder_output(&c->builder));
    int64_t total = 0;
    for (char *rest = text; *rest;) {
        const char *line = strsep(&rest, " ");
        int64_t value = strtoll(strsep(&rest, "\n"), NULL, 10);
        assert_same(c, value, sum_folded_line(c, line));
        total += value;
    }
    assert_same(c, total, c->total);
}

// Other samples, with those of `base` as their base, under its filter.
static void compared_case_init(Case *compared, Case *base)
{
    *compared = (Case){.random = {base->random.seed + SEEDS}};
    builder_init(&compared->builder);
    add_samples(compared, &compared->builder);
    assert_ok(profile_add_base(&compared->builder.profile, &base->builder.profile,
                               &(ComparisonOptions){0}));
    assert_ok(slice_build(&compared->builder.slice, &compared->builder.profile,
                          &base->builder.filter, base->metric));
}

static bool is_same_function(const Slice *a, uint32_t a_id, const Slice *b, uint32_t b_id)
{
    return strcmp(profile_text(a->profile, profile_function(a->profile, a_id)->key.signature),
                  profile_text(b->profile, profile_function(b->profile, b_id)->key.signature)) ==
               0 &&
           strcmp(profile_text(a->profile, profile_module_of(a->profile, a_id)->name),
                  profile_text(b->profile, profile_module_of(b->profile, b_id)->name)) == 0;
}

static void check_base_totals(Case *c, const Slice *slice)
{
    SCOPED(totals_free) Totals totals = {0};
    assert_ok(totals_compute(&totals, slice, BY_FUNCTION));
    VECTOR_EACH (group, &totals.groups) {
        Group expected = {0};
        for (uint32_t id = 0; id < c->builder.profile.functions.count; id++)
            if (is_same_function(slice, group->key.id, &c->builder.slice, id))
                expected = sum_group(c, BY_FUNCTION, (GroupKey){id});
        assert_same(c, group->base.self, expected.self);
        assert_same(c, group->base.total, expected.total);
    }
}

// The sum of the stacks that pass the functions from the root to this node of a compared tree.
static BaseCost sum_base_node(const Case *c, const CallTree *tree, uint32_t id)
{
    uint32_t path[DEEPEST], route[DEEPEST + 1];
    size_t length = 0;
    for (; id != CALL_TREE_ROOT; id = tree->nodes.items[id].parent)
        path[length++] = tree->nodes.items[id].function;
    BaseCost sum = {0};
    VECTOR_EACH (stack, &c->stacks) {
        size_t depth = route_of(tree, stack, route) - 1;
        bool passes = depth >= length;
        for (size_t i = 0; passes && i < length; i++)
            passes = is_same_function(tree->slice, path[i], &c->builder.slice, route[length - i]);
        sum.total += passes ? stack->value : 0;
        sum.self += passes && depth == length ? stack->value : 0;
    }
    return sum;
}

static void check_base_tree(Case *c, const Slice *slice, TreeDirection direction)
{
    SCOPED(call_tree_free) CallTree tree = {0};
    assert_ok(call_tree_init(&tree, slice, direction, NO_ID));
    for (uint32_t id = 0; id < tree.nodes.count; id++) {
        assert_ok(call_tree_expand(&tree, id));
        BaseCost expected = sum_base_node(c, &tree, id);
        assert_same(c, tree.nodes.items[id].base.total, expected.total);
        assert_same(c, tree.nodes.items[id].base.self, expected.self);
    }
}

static void check_as_base(Case *c)
{
    Case compared;
    compared_case_init(&compared, c);
    const Slice *slice = &compared.builder.slice;
    assert_same(c, slice_base_total(slice), c->total);
    assert_same(c, slice->unfiltered_base, c->unfiltered_total);
    check_base_totals(c, slice);
    check_base_tree(c, slice, TREE_CALLEES);
    check_base_tree(c, slice, TREE_CALLERS);
    builder_free(&compared.builder);
}

static void the_slice_keeps_the_right_samples(void **state)
{
    for_each_case(check_slice);
}

static void totals_agree_in_every_grouping(void **state)
{
    for_each_case(check_totals);
}

static void call_trees_agree_in_both_directions(void **state)
{
    for_each_case(check_trees);
}

static void folded_lines_agree(void **state)
{
    for_each_case(check_folded);
}

static void a_profile_keeps_its_costs_as_a_base(void **state)
{
    for_each_case(check_as_base);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slice_keeps_the_right_samples),
        cmocka_unit_test(totals_agree_in_every_grouping),
        cmocka_unit_test(call_trees_agree_in_both_directions),
        cmocka_unit_test(folded_lines_agree),
        cmocka_unit_test(a_profile_keeps_its_costs_as_a_base),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
