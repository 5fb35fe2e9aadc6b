#include "profile/totals.h"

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

static Error *sum_frames(const Slice *slice, Grouping grouping, Groups *groups)
{
    const Profile *profile = slice->profile;
    AUTO_FREE uint32_t *group_of_frame = NULL;
    TRY(ALLOCATE(&group_of_frame, profile->frames.count));
    for (size_t i = 0; i < profile->frames.count; i++) {
        GroupKey key = key_of_frame(profile, &profile->frames.items[i], grouping);
        TRY(table_intern(groups, &key, &group_of_frame[i]));
    }
    VECTOR_EACH (group, groups)
        group->inlined = grouping == BY_FUNCTION || grouping == BY_LINE;

    AUTO_FREE uint32_t *open_frames = NULL; // by group, on the path to the current node
    TRY(ALLOCATE(&open_frames, groups->count));
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);) {
        const SliceNode *node = &slice->nodes.items[walk.node];
        uint32_t id = group_of_frame[node->frame];
        if (walk.leaving) {
            open_frames[id]--;
            continue;
        }
        Group *group = &groups->items[id];
        group->self = value_add(group->self, node->self);
        if (open_frames[id]++ == 0)
            group->total = value_add(group->total, node->total);
        group->inlined = group->inlined && profile->frames.items[node->frame].inlined;
    }
    return NULL;
}

static Error *sum_tasks(const Slice *slice, Grouping grouping, Groups *groups)
{
    const Profile *profile = slice->profile;
    VECTOR_EACH (sample, &slice->samples) {
        GroupKey key = {.id = profile->samples.items[sample->sample].thread};
        if (grouping == BY_PROCESS)
            key.id = profile->threads.items[key.id].process;
        Group *group;
        TRY(table_put(groups, &key, &group));
        group->self = value_add(group->self, metric_value(slice->metric, sample->sample));
        group->total = group->self;
    }
    return NULL;
}

Error *totals_compute(Totals *totals, const Slice *slice, Grouping grouping)
{
    *totals = (Totals){.slice = slice, .grouping = grouping};
    AUTO_TABLE Groups groups = {0};
    bool by_task = grouping == BY_THREAD || grouping == BY_PROCESS;
    TRY(by_task ? sum_tasks(slice, grouping, &groups) : sum_frames(slice, grouping, &groups));
    VECTOR_EACH (group, &groups) {
        // Markers such as [truncated] lie in no file or module.
        bool is_nowhere = (grouping == BY_FILE || grouping == BY_MODULE) && !group->key.file &&
                          group->key.id == MODULE_ID_NONE;
        if (group->self || (group->total && !is_nowhere))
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
        return id == MODULE_ID_NONE ? "[unknown]"
                                    : profile_text(profile, profile->modules.items[id].name);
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
    int order = strcmp(totals_name(totals, a), totals_name(totals, b));
    if (!order)
        order = COMPARE(a->key.line, b->key.line);
    return order ? order : COMPARE(a->key.id, b->key.id);
}

static int by_self(const void *left, const void *right, void *totals)
{
    const Group *a = left, *b = right;
    int order = a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
    return order ? order : by_name(a, b, totals);
}

static int by_total(const void *left, const void *right, void *totals)
{
    const Group *a = left, *b = right;
    // Of two with one total, the caller has the smaller self cost, and reads better on top.
    int order = a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->self, b->self);
    return order ? order : by_name(a, b, totals);
}

void totals_sort(Totals *totals, TotalsOrder order)
{
    vector_sort_with(&totals->groups, order == SORT_SELF ? by_self : by_total, totals);
}
