// Stacks that outlive the trace's segments, for things that do: a block may be freed hours later.
#pragma once

#include "capture/sink.h"

typedef struct {
    PlacedFrame frame;
    uint64_t parent; // wide, because a key holds no padding
} LastingNode;

// A stack is the index of its leaf plus one, and 0 is the empty one. Zeroed is ready.
typedef struct {
    TABLE(LastingNode) nodes;
    IdVector vacant;            // nodes that were swept, and are in no index
    VECTOR(PlacedFrame) frames; // the next stack to add, leaf first
} LastingStacks;

void lasting_stacks_free(LastingStacks *stacks);

// Takes the frames away.
MUST_CHECK Error *lasting_stacks_add(LastingStacks *stacks, uint32_t *stack);

// Turns *stack into the one that has a further frame as its leaf.
MUST_CHECK Error *lasting_stacks_extend(LastingStacks *stacks, PlacedFrame leaf, uint32_t *stack);

// Gives its id in the sink's segment, under a root if that is not 0.
MUST_CHECK Error *lasting_stacks_write(const LastingStacks *stacks, Sink *sink, uint32_t stack,
                                       TraceMarker root, uint32_t *written);

static inline size_t lasting_stacks_count(const LastingStacks *stacks)
{
    return stacks->nodes.count - stacks->vacant.count;
}

typedef VECTOR(bool) StackMarks; // one for each node

// The ids of the stacks that were not marked are void after the sweep, and will be used again.
void lasting_stacks_mark(const LastingStacks *stacks, uint32_t stack, StackMarks *marks);
MUST_CHECK Error *lasting_stacks_sweep(LastingStacks *stacks, const StackMarks *marks);
