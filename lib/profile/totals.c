#include "profile/totals.h"

#include "profile/comparison.h"

typedef TABLE(Group) Groups;

void totals_free(Totals *totals)
{
    vector_free(&totals->groups);
}

static GroupKey key_of_frame(const Profile *profile, const Frame *frame, Grouping grouping)
{
    switch (grouping) {
    case BY_LINE:
        return (GroupKey){frame->function, frame->file, frame->line};
    case BY_FILE:
        // Code without line information is grouped by its module.
        if (frame->file)
            return (GroupKey){.file = frame->file};
        __attribute__((fallthrough));
    case BY_MODULE:
        return (GroupKey){.id = profile_function(profile, frame->function)->key.module};
    default:
        return (GroupKey){.id = frame->function};
    }
}

static Error *group_frames(const Profile *profile, Grouping grouping, Groups *groups,
                           uint32_t *group_of_frame)
{
    GroupKey last = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        GroupKey key = key_of_frame(profile, &profile->frames.items[i], grouping);
        if (i && memcmp(&key, &last, sizeof key) == 0)
            group_of_frame[i] = group_of_frame[i - 1];
        else
            TRY(table_intern(groups, &key, &group_of_frame[i]));
        last = key;
    }
    return NULL;
}

static bool recurs(const SliceNode *nodes, const SliceNode *node, const uint32_t *group_of_frame)
{
    for (uint32_t at = node->parent; node->may_recur && at != STACK_ROOT; at = nodes[at].parent)
        if (group_of_frame[nodes[at].frame] == group_of_frame[node->frame])
            return true;
    return false;
}

static void add_calls(CallCost *sum, CallCost cost, bool is_outermost)
{
    sum->count = value_add(sum->count, cost.count);
    sum->self = value_add(sum->self, cost.self);
    sum->total = value_add(sum->total, is_outermost ? cost.total : 0);
}

static inline void add_costs(Group *group, const Slice *slice, const SliceNode *node,
                             bool is_outermost)
{
    BaseCost base = slice_node_base(slice, node);
    group->self = value_add(group->self, node->self);
    group->base.self = value_add(group->base.self, base.self);
    if (is_outermost) {
        group->total = value_add(group->total, node->total);
        group->base.total = value_add(group->base.total, base.total);
    }
    if (slice->calls.count)
        add_calls(&group->calls, slice->calls.items[node - slice->nodes.items], is_outermost);
    group->inlined = group->inlined && slice->profile->frames.items[node->frame].inlined;
}

// A function or a line can recur only where the slice says so, which spares the slower walk.
static void sum_in_one_pass(const Slice *slice, const uint32_t *group_of_frame, Groups *groups)
{
    VECTOR_EACH (group, groups)
        group->inlined = true;
    const SliceNode *nodes = slice->nodes.items;
    for (const SliceNode *node = nodes + 1; node < nodes + slice->nodes.count; node++) {
        slice_look_ahead(node, 1);
        add_costs(&groups->items[group_of_frame[node->frame]], slice, node,
                  !recurs(nodes, node, group_of_frame));
    }
}

static Error *sum_by_walking(const Slice *slice, const uint32_t *group_of_frame, Groups *groups)
{
    AUTO_FREE uint32_t *open_frames = NULL; // by group, on the path to the current node
    TRY(ALLOCATE(&open_frames, groups->count));
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);) {
        const SliceNode *node = &slice->nodes.items[walk.node];
        uint32_t id = group_of_frame[node->frame];
        if (walk.leaving)
            open_frames[id]--;
        else
            add_costs(&groups->items[id], slice, node, open_frames[id]++ == 0);
    }
    return NULL;
}

static Error *sum_frames(const Slice *slice, Grouping grouping, Groups *groups)
{
    AUTO_FREE uint32_t *group_of_frame = NULL;
    TRY(ALLOCATE(&group_of_frame, slice->profile->frames.count));
    TRY(group_frames(slice->profile, grouping, groups, group_of_frame));
    if (grouping != BY_FUNCTION && grouping != BY_LINE)
        return sum_by_walking(slice, group_of_frame, groups);
    sum_in_one_pass(slice, group_of_frame, groups);
    return NULL;
}

static Error *sum_tasks(const Slice *slice, Grouping grouping, Groups *groups)
{
    const Profile *profile = slice->profile;
    const Metric *count = profile_call_metric(profile, CALL_COUNT);
    const Metric *time = profile_call_metric(profile, CALL_TIME);
    AUTO_FREE uint32_t *first_named = NULL; // by string
    TRY(memory_allocate_ids(strings_count(&profile->strings), &first_named));
    VECTOR_EACH (sample, &slice->samples) {
        GroupKey key = {.id = profile->samples.items[sample->sample].thread};
        const Thread *thread = &profile->threads.items[key.id];
        StringId name = thread->name;
        if (grouping == BY_PROCESS) {
            key.id = thread->process;
            name = profile->processes.items[key.id].name;
        }
        if (first_named[name] == NO_ID)
            first_named[name] = key.id;
        if (profile->base.is_present)
            key.id = first_named[name];
        Group *group;
        TRY(table_put(groups, &key, &group));
        int64_t *self = thread->in_base ? &group->base.self : &group->self;
        *self = value_add(*self, slice_value(slice, slice->metric, *sample));
        if (slice->calls.count) {
            int64_t spent = time ? metric_value(time, sample->sample) : 0;
            add_calls(&group->calls, (CallCost){slice_value(slice, count, *sample), spent, spent},
                      true);
        }
        group->total = group->self;
        group->base.total = group->base.self;
    }
    return NULL;
}

Error *totals_compute(Totals *totals, const Slice *slice, Grouping grouping)
{
    *totals = (Totals){.slice = slice, .grouping = grouping};
    AUTO_TABLE Groups groups = {0};
    TRY(totals_are_by_task(totals) ? sum_tasks(slice, grouping, &groups)
                                   : sum_frames(slice, grouping, &groups));
    VECTOR_EACH (group, &groups) {
        // Markers such as [truncated] lie in no file or module.
        bool is_nowhere = (grouping == BY_FILE || grouping == BY_MODULE) && !group->key.file &&
                          group->key.id == MODULE_ID_NONE;
        if (group->self || group->base.self || group->calls.count ||
            ((group->total || group->base.total) && !is_nowhere))
            TRY(vector_push(&totals->groups, *group));
    }
    return NULL;
}

const char *totals_name(const Totals *totals, const Group *group)
{
    const Profile *profile = totals->slice->profile;
    uint32_t id = group->key.id;
    switch (totals->grouping) {
    case BY_FILE:
        if (group->key.file)
            return profile_text(profile, group->key.file);
        __attribute__((fallthrough));
    case BY_MODULE:
        if (id == MODULE_ID_NONE)
            return UNKNOWN_NAME;
        // Another tool's file may name functions, but not what they are in.
        return profile->modules.items[id].name
                   ? profile_text(profile, profile->modules.items[id].name)
                   : "[unnamed module]";
    case BY_THREAD:
        return profile_text(profile, profile->threads.items[id].name);
    case BY_PROCESS:
        return profile_text(profile, profile->processes.items[id].name);
    default:
        return profile_label(profile, id);
    }
}

static int by_name(const Group *a, const Group *b, const Totals *totals)
{
    int order = totals->grouping <= BY_LINE
                    ? profile_compare_labels(totals->slice->profile, a->key.id, b->key.id)
                    : strcmp(totals_name(totals, a), totals_name(totals, b));
    if (!order)
        order = COMPARE(a->key.line, b->key.line);
    return order ? order : COMPARE(a->key.id, b->key.id);
}

// Without a base these are the costs themselves.
static uint64_t self_change(const Group *group)
{
    return change_size(group->base.self, group->self);
}

static uint64_t total_change(const Group *group)
{
    return change_size(group->base.total, group->total);
}

static int by_self(const void *left, const void *right, void *totals)
{
    const Group *a = left, *b = right;
    int order = COMPARE(self_change(b), self_change(a));
    if (!order)
        order = COMPARE(total_change(b), total_change(a));
    return order ? order : by_name(a, b, totals);
}

static int by_total(const void *left, const void *right, void *totals)
{
    const Group *a = left, *b = right;
    int order = COMPARE(total_change(b), total_change(a));
    // Of two with one total, the caller has the smaller self cost, and reads better on top.
    if (!order)
        order = COMPARE(self_change(a), self_change(b));
    return order ? order : by_name(a, b, totals);
}

static int64_t call_figure(const Group *group, TotalsOrder order)
{
    return order == SORT_CALLS        ? group->calls.count
           : order == SORT_SELF_TIME  ? group->calls.self
           : order == SORT_TOTAL_TIME ? group->calls.total
                                      : group->durations[order - SORT_MIN];
}

static int by_call_figure(const void *left, const void *right, void *totals)
{
    TotalsOrder kind = ((const Totals *)totals)->order;
    int order = COMPARE(call_figure(right, kind), call_figure(left, kind));
    return order ? order : by_self(left, right, totals);
}

void totals_sort(Totals *totals, TotalsOrder order)
{
    totals->order = order;
    vector_sort_with(&totals->groups,
                     order == SORT_SELF    ? by_self
                     : order == SORT_TOTAL ? by_total
                                           : by_call_figure,
                     totals);
}
