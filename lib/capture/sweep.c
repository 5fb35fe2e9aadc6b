#include "capture/sweep.h"

enum { SPARE_IMAGES = 64, SPARE_NODES = 2048 };

static Image *image_of(const Images *images, PlacedFrame frame)
{
    return frame.image == NO_ID ? NULL : images->all.items[frame.image];
}

static bool passes_through_unmapped(const Guests *guests, uint32_t stack)
{
    const LastingNode *nodes = guests->stacks.nodes.items;
    for (uint64_t at = stack; at; at = nodes[at - 1].parent) {
        const Image *image = image_of(&guests->sink->space.images, nodes[at - 1].frame);
        if (image && image_is_unmapped(image))
            return true;
    }
    return false;
}

// The runtime sends every stack anew once a library has been unloaded.
static void mark_slots(Guests *guests, uint32_t *slots, StackMarks *marks)
{
    for (size_t i = 0; slots && i <= STACK_SLOT_ONCE; i++) {
        if (passes_through_unmapped(guests, slots[i]))
            slots[i] = 0;
        lasting_stacks_mark(&guests->stacks, slots[i], marks);
    }
}

static Error *sweep_heap_stacks(Guests *guests)
{
    LastingStacks *stacks = &guests->stacks;
    AUTO_VECTOR StackMarks marks = {0};
    TRY(vector_resize(&marks, stacks->nodes.count));
    VECTOR_EACH (guest, &guests->all)
        mark_slots(guests, guest->stacks, &marks);
    VECTOR_EACH (entry, &guests->heap.processes)
        VECTOR_EACH (site, &entry->process->sites.sites)
            lasting_stacks_mark(stacks, site->key.stack, &marks);
    VECTOR_EACH (total, &guests->heap.log.totals)
        lasting_stacks_mark(stacks, total->key.stack, &marks);
    return lasting_stacks_sweep(stacks, &marks);
}

static Error *sweep_wall_stacks(WallLog *log, WallSource *source, const PtraceSampler *sampler)
{
    LastingStacks *stacks = &log->stacks;
    AUTO_VECTOR StackMarks marks = {0};
    TRY(vector_resize(&marks, stacks->nodes.count));
    VECTOR_EACH (account, &log->accounts)
        lasting_stacks_mark(stacks, account->stack, &marks);
    VECTOR_EACH (thread, &source->threads) {
        lasting_stacks_mark(stacks, thread->stack, &marks);
        lasting_stacks_mark(stacks, thread->read_stack, &marks);
        lasting_stacks_mark(stacks, thread->next_stack, &marks);
    }
    VECTOR_EACH (thread, &sampler->threads)
        lasting_stacks_mark(stacks, thread->wall.stack, &marks);
    for (size_t i = source->kernel.waits.count; i-- > 0;) {
        uint32_t stack = source->kernel.waits.items[i].stack;
        if (stack && !marks.items[stack - 1])
            table_remove(&source->kernel.waits, &stack);
    }
    return lasting_stacks_sweep(stacks, &marks);
}

static void keep_images_of(const LastingStacks *stacks, const Images *images)
{
    VECTOR_EACH (node, &stacks->nodes)
        image_keep(image_of(images, node->frame));
}

static void forget_vacant_images(Guests *guests)
{
    Sink *sink = guests->sink;
    const Images *images = &sink->space.images;
    rules_free(&sink->unwinder.rules);
    heap_blind_spots_forget_vacant(&guests->heap.blind_spots, images);
    for (size_t i = guests->calls.plans.count; i-- > 0;) {
        uint32_t id = guests->calls.plans.items[i].image;
        if (!images->all.items[id]->is_vacant)
            continue;
        call_plan_free(&guests->calls.plans.items[i]);
        table_remove(&guests->calls.plans, &id);
    }
}

static Error *sweep_images(Guests *guests)
{
    Sink *sink = guests->sink;
    Images *images = &sink->space.images;
    keep_images_of(&guests->stacks, images);
    if (sink->wall)
        keep_images_of(&sink->wall->stacks, images);
    VECTOR_EACH (deep, &sink->deep.threads)
        VECTOR_EACH (frame, &deep->callers)
            image_keep(image_of(images, *frame));
    VECTOR_EACH (entry, &sink->jit.processes)
        image_keep(entry->source.image);
    VECTOR_EACH (entry, &sink->recap.entries)
        image_keep(entry->image);
    VECTOR_EACH (function, &guests->calls.log.functions.all)
        image_keep(function->image);
    size_t before = images_count(images);
    TRY(images_sweep(images));
    if (images_count(images) < before)
        forget_vacant_images(guests);
    return NULL;
}

static size_t count_nodes(const Guests *guests)
{
    const WallLog *wall = guests->sink->wall;
    return lasting_stacks_count(&guests->stacks) + (wall ? lasting_stacks_count(&wall->stacks) : 0);
}

Error *sweep(Sweeper *sweeper, Guests *guests, const PtraceSampler *sampler)
{
    Sink *sink = guests->sink;
    if (images_count(&sink->space.images) < 2 * sweeper->kept_images + SPARE_IMAGES &&
        count_nodes(guests) < 2 * sweeper->kept_nodes + SPARE_NODES)
        return NULL;
    TRY(sweep_heap_stacks(guests));
    if (sink->wall)
        TRY(sweep_wall_stacks(sink->wall, &guests->wall, sampler));
    TRY(sweep_images(guests));
    *sweeper = (Sweeper){images_count(&sink->space.images), count_nodes(guests)};
    return NULL;
}
