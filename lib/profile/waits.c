#include "profile/waits.h"

#include "profile/comparison.h"

static const double MOST_IDLE_CPU_PERCENT = 0.1, LEAST_IDLE_WAIT_PERCENT = 99;
static const double LEAST_UNSEEN_PERCENT = 5, LEAST_IDLE_PERCENT = 50;

static const Metric *find_off_cpu(const Profile *profile)
{
    VECTOR_EACH (metric, &profile->metrics)
        if (metric->is_wall && strcmp(profile_text(profile, metric->name), OFF_CPU_METRIC) == 0)
            return metric;
    return NULL;
}

bool waits_is_kind(const Profile *profile, uint32_t function)
{
    const char *name = profile_label(profile, function);
    return profile_module_of(profile, function)->kind == MODULE_NONE &&
           (strcmp(name, "[sleeping]") == 0 || strcmp(name, "[blocked]") == 0 ||
            strncmp(name, "[waiting ", strlen("[waiting ")) == 0);
}

static ModuleKind kind_of(const Slice *slice, uint32_t node)
{
    return profile_module_of(slice->profile, slice->nodes.items[node].function)->kind;
}

// Code of the system's headers or a standard library, which is compiled into the program.
static bool is_borrowed(const Profile *profile, uint32_t function)
{
    const char *file = profile_text(profile, profile->functions.items[function].key.file);
    return strstr(file, "/usr/include/") || strstr(file, "/include/c++/") ||
           strncmp(file, "/rustc/", strlen("/rustc/")) == 0;
}

static bool is_in_program(const Slice *slice, uint32_t node)
{
    return kind_of(slice, node) == MODULE_PROGRAM || kind_of(slice, node) == MODULE_JIT;
}

// The innermost function from `node` outwards that is not borrowed; failing that, the node's.
static uint32_t own_function(const Slice *slice, uint32_t node)
{
    const SliceNode *nodes = slice->nodes.items;
    for (uint32_t at = node; at != STACK_ROOT; at = nodes[at].parent)
        if (is_in_program(slice, at) && !is_borrowed(slice->profile, nodes[at].function))
            return nodes[at].function;
    return nodes[node].function;
}

static Wait describe(const Slice *slice, uint32_t leaf)
{
    const SliceNode *nodes = slice->nodes.items;
    uint32_t inner = nodes[leaf].parent, call = NO_ID;
    for (uint32_t at = inner; at != STACK_ROOT; call = nodes[at].function, at = nodes[at].parent)
        if (is_in_program(slice, at))
            return (Wait){{nodes[leaf].function, own_function(slice, at), call}};
    return (Wait){{nodes[leaf].function, nodes[inner].function, NO_ID}};
}

// Without a base this is the time itself.
static uint64_t change_in(const Wait *wait)
{
    return change_size(wait->base_time, wait->time);
}

static int most_changed_first(const void *left, const void *right)
{
    const Wait *a = left, *b = right;
    int order = COMPARE(change_in(b), change_in(a));
    return order ? order : memcmp(&a->key, &b->key, sizeof a->key);
}

Error *waits_collect(const Slice *slice, Waits *waits)
{
    const Profile *profile = slice->profile;
    const Metric *off_cpu = slice->metric->is_wall ? find_off_cpu(profile) : NULL;
    VECTOR_EACH (sample, &slice->samples) {
        if (!off_cpu || !metric_value(off_cpu, sample->sample) ||
            !waits_is_kind(profile, slice->nodes.items[sample->node].function) ||
            slice->nodes.items[sample->node].parent == STACK_ROOT)
            continue;
        Wait found = describe(slice, sample->node), *wait;
        TRY(table_put(waits, &found.key, &wait));
        bool in_base =
            profile->threads.items[profile->samples.items[sample->sample].thread].in_base;
        int64_t *time = in_base ? &wait->base_time : &wait->time;
        // Not off_cpu's value, since normalizing scales each metric of the base by itself.
        *time = value_add(*time, metric_value(slice->metric, sample->sample));
    }
    vector_sort(waits, most_changed_first);
    while (waits->count && !change_in(vector_last(waits)))
        waits->count--;
    return NULL;
}

Error *waits_mark_idle_threads(Profile *profile)
{
    uint32_t wall;
    TRY(profile_find_metric(profile, WALL_METRIC, &wall));
    const Metric *off_cpu = find_off_cpu(profile);
    AUTO_FREE struct {
        int64_t wall, waiting, longest;
    } *times = NULL;
    TRY(ALLOCATE(&times, profile->threads.count));
    for (uint32_t i = 0; off_cpu && i < profile->samples.count; i++) {
        __auto_type own = &times[profile->samples.items[i].thread];
        own->wall = value_add(own->wall, metric_value(&profile->metrics.items[wall], i));
        own->waiting = value_add(own->waiting, metric_value(off_cpu, i));
        own->longest = LARGER(own->longest, metric_value(off_cpu, i));
    }
    for (size_t i = 0; i < profile->threads.count; i++)
        profile->threads.items[i].is_idle =
            units_percent(times[i].waiting, times[i].wall) > 100 - MOST_IDLE_CPU_PERCENT &&
            units_percent(times[i].longest, times[i].wall) >= LEAST_IDLE_WAIT_PERCENT;
    return NULL;
}

Error *waits_add_notes(const Slice *slice, Notes *notes)
{
    const Profile *profile = slice->profile;
    if (!slice->metric->is_wall || profile->base.is_present)
        return NULL;
    int64_t unseen = 0, idle = 0;
    bool has_goroutines = false;
    VECTOR_EACH (node, &slice->nodes) {
        const char *label = node->function == NO_ID ? "" : profile_label(profile, node->function);
        if (strcmp(label, NOT_SEEN_NAME) == 0)
            unseen = value_add(unseen, node->total);
        has_goroutines |= strcmp(label, "runtime.futex") == 0;
    }
    if (has_goroutines)
        TRY(notes_add(notes, "a goroutine that waits leaves its thread, so only the threads' waits "
                             "are shown; -i reads Go's own block and goroutine profiles"));
    VECTOR_EACH (sample, &slice->samples)
        if (profile->threads.items[profile->samples.items[sample->sample].thread].is_idle)
            idle = value_add(idle, metric_value(slice->metric, sample->sample));
    double percent = units_percent(unseen, slice_total(slice));
    if (percent >= LEAST_UNSEEN_PERCENT)
        TRY(notes_add(notes,
                      "%.0f%% is under " NOT_SEEN_NAME
                      ": waits too short to catch, waits for a CPU, or CPU time without a sample%s",
                      percent,
                      profile->recording.kernel_sampled ? "" : "; recording as root sees more"));
    percent = units_percent(idle, slice_total(slice));
    if (percent < LEAST_IDLE_PERCENT || idle == slice_total(slice))
        return NULL;
    return notes_add(
        notes,
        "%.0f%% is in threads that only waited, each at one place; --no-idle leaves them out",
        percent);
}
