#include "capture/lasting_stacks.h"

void lasting_stacks_free(LastingStacks *stacks)
{
    table_free(&stacks->nodes);
    vector_free(&stacks->vacant);
    vector_free(&stacks->frames);
}

static uint32_t hash_node(const LastingNode *node)
{
    return (uint32_t)hash_bytes(node, sizeof *node);
}

INLINED Error *intern(LastingStacks *stacks, const LastingNode *node, uint32_t *id)
{
    if (!stacks->vacant.count)
        return table_intern(&stacks->nodes, node, id);
    *id = table_find_id(&stacks->nodes, node);
    if (*id != NO_ID)
        return NULL;
    *id = stacks->vacant.items[--stacks->vacant.count];
    stacks->nodes.items[*id] = *node;
    return hash_index_add(&stacks->nodes.index, hash_node(node), *id);
}

Error *lasting_stacks_extend(LastingStacks *stacks, PlacedFrame leaf, uint32_t *stack)
{
    TRY(intern(stacks, &(LastingNode){leaf, *stack}, stack));
    ++*stack;
    return NULL;
}

Error *lasting_stacks_add(LastingStacks *stacks, uint32_t *stack)
{
    for (*stack = 0; stacks->frames.count; ++*stack) {
        LastingNode node = {stacks->frames.items[--stacks->frames.count], *stack};
        TRY(intern(stacks, &node, stack));
    }
    return NULL;
}

Error *lasting_stacks_write(const LastingStacks *stacks, Sink *sink, uint32_t stack,
                            TraceMarker root, uint32_t *written)
{
    sink->frames.count = 0;
    for (uint64_t at = stack; at; at = stacks->nodes.items[at - 1].parent)
        TRY(sink_push_frame(sink, stacks->nodes.items[at - 1].frame));
    if (root)
        TRY(sink_push_frame(sink, placed_marker(root)));
    return trace_write_stack(sink->writer, sink->frames.items, sink->frames.count, written);
}

void lasting_stacks_mark(const LastingStacks *stacks, uint32_t stack, StackMarks *marks)
{
    for (uint64_t at = stack; at && !marks->items[at - 1]; at = stacks->nodes.items[at - 1].parent)
        marks->items[at - 1] = true;
}

Error *lasting_stacks_sweep(LastingStacks *stacks, const StackMarks *marks)
{
    static const LastingNode vacancy = {{.image = NO_ID}, UINT64_MAX};
    for (uint32_t id = 0; id < stacks->nodes.count; id++) {
        LastingNode *node = &stacks->nodes.items[id];
        if (marks->items[id] || node->parent == vacancy.parent)
            continue;
        TRY(vector_push(&stacks->vacant, id));
        hash_index_remove(&stacks->nodes.index, hash_node(node), id);
        *node = vacancy;
    }
    return NULL;
}
