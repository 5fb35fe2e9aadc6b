#include "capture/lasting_stacks.h"

void lasting_stacks_free(LastingStacks *stacks)
{
    table_free(&stacks->nodes);
    vector_free(&stacks->frames);
}

Error *lasting_stacks_add(LastingStacks *stacks, uint32_t *stack)
{
    for (*stack = 0; stacks->frames.count; ++*stack) {
        LastingNode node = {stacks->frames.items[--stacks->frames.count], *stack};
        TRY(table_intern(&stacks->nodes, &node, stack));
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
