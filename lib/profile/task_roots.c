#include "profile/task_roots.h"

#include <inttypes.h>

static Error *add_root(Profile *profile, const Thread *thread, Grouping grouping, uint32_t *stack)
{
    const Process *process = &profile->processes.items[thread->process];
    bool by_thread = grouping == BY_THREAD;
    AUTO_FREE char *name = NULL;
    uint64_t id = by_thread ? thread->key.id : process->key.id;
    bool is_unknown = !id && profile->recording.format;
    // Ids differ between two runs, so a comparison goes by name.
    TRY(memory_format(&name, profile->base.is_present || is_unknown ? "%s" : "%s [%" PRIu64 "]",
                      profile_text(profile, by_thread ? thread->name : process->name), id));
    uint32_t frame;
    TRY(profile_add_marker(profile, name, &frame));
    return profile_add_stack(profile, STACK_ROOT, frame, stack);
}

// Repeats the frames of *stack under `root`. `frames` is scratch.
static Error *graft(Profile *profile, uint32_t root, IdVector *frames, uint32_t *stack)
{
    frames->count = 0;
    for (uint32_t at = *stack; at != STACK_ROOT; at = profile->stacks.items[at].parent)
        TRY(vector_push(frames, profile->stacks.items[at].frame));
    *stack = root;
    while (frames->count)
        TRY(profile_add_stack(profile, *stack, frames->items[--frames->count], stack));
    return NULL;
}

Error *profile_add_task_roots(Profile *profile, Grouping grouping)
{
    AUTO_FREE uint32_t *roots = NULL;
    TRY(ALLOCATE(&roots, profile->threads.count));
    for (size_t i = 0; i < profile->threads.count; i++)
        TRY(add_root(profile, &profile->threads.items[i], grouping, &roots[i]));

    // Distinct samples stay distinct, so each keeps its index and its values.
    AUTO_TABLE typeof(profile->samples) old = profile->samples;
    profile->samples = (typeof(old)){0};
    AUTO_VECTOR IdVector frames = {0};
    VECTOR_EACH (sample, &old) {
        uint32_t id;
        TRY(graft(profile, roots[sample->thread], &frames, &sample->stack));
        TRY(table_intern(&profile->samples, sample, &id));
    }
    return NULL;
}
