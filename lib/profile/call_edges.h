// Who called a function how often, and whom it called. Unlike a call tree, these count every call
// once, however deep in a recursion, and never the calls beneath it.
#pragma once

#include "profile/call_tree.h"

typedef struct {
    uint32_t function; // NO_ID for a caller that is not known
    bool inlined;
    int64_t calls, base_calls;
} CallEdge;

typedef VECTOR(CallEdge) CallEdges;

// The slice is of the metric `calls`. The most frequent come first.
MUST_CHECK Error *call_edges_find(const Slice *slice, uint32_t function, TreeDirection direction,
                                  CallEdges *edges);
