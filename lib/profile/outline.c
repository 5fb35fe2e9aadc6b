#include "profile/outline.h"

void outline_free(Outline *outline)
{
    vector_free(&outline->steps);
    vector_free(&outline->samples);
}

static Error *place_steps(Outline *outline, const Profile *profile, uint32_t *step_of)
{
    const StackNode *stacks = profile->stacks.items;
    AUTO_FREE uint32_t *beneath = NULL; // by stack: how many lie under it
    TRY(ALLOCATE(&beneath, profile->stacks.count));
    for (size_t i = profile->stacks.count; i-- > 1;)
        beneath[stacks[i].parent] += beneath[i] + 1;
    AUTO_FREE uint32_t *placed = NULL; // how many of those have a place
    TRY(ALLOCATE(&placed, profile->stacks.count));
    for (size_t i = 1; i < profile->stacks.count; i++) {
        uint32_t parent = stacks[i].parent, frame = stacks[i].frame;
        step_of[i] = step_of[parent] + 1 + placed[parent];
        placed[parent] += beneath[i] + 1;
        outline->steps.items[step_of[i]] =
            (OutlineStep){step_of[parent], frame, profile->frames.items[frame].function};
    }
    return NULL;
}

static Error *mark_recursion(Outline *outline, const Profile *profile)
{
    OutlineStep *steps = outline->steps.items;
    AUTO_FREE uint32_t *open_calls = NULL; // by function
    TRY(ALLOCATE(&open_calls, profile->functions.count));
    for (uint32_t i = 1; i < outline->steps.count; i++) {
        for (uint32_t left = i - 1; left != steps[i].parent; left = steps[left].parent)
            open_calls[steps[left].function]--;
        steps[i].recurs = open_calls[steps[i].function]++ > 0;
    }
    return NULL;
}

static Error *place_samples(Outline *outline, const Profile *profile, const uint32_t *step_of)
{
    AUTO_FREE uint32_t *next = NULL; // by step: where its next sample goes
    TRY(ALLOCATE(&next, profile->stacks.count + 1));
    VECTOR_EACH (sample, &profile->samples)
        next[step_of[sample->stack] + 1]++;
    for (size_t step = 1; step < profile->stacks.count; step++)
        next[step] += next[step - 1];
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        Sample sample = profile->samples.items[i];
        uint32_t step = step_of[sample.stack];
        outline->samples.items[next[step]++] = (OutlineSample){i, step, sample.thread};
    }
    return NULL;
}

Error *outline_update(Outline *outline, const Profile *profile)
{
    if (outline->steps.count == profile->stacks.count &&
        outline->samples.count == profile->samples.count)
        return NULL;
    AUTO_FREE uint32_t *step_of = NULL; // by stack
    TRY(ALLOCATE(&step_of, profile->stacks.count));
    TRY(vector_resize(&outline->steps, profile->stacks.count));
    TRY(vector_resize(&outline->samples, profile->samples.count));
    TRY(place_steps(outline, profile, step_of));
    TRY(place_samples(outline, profile, step_of));
    return mark_recursion(outline, profile);
}
