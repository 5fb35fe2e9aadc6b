// The costliest functions of a slice, and the calls between them.
#pragma once

#include "formats/export/export.h"
#include "profile/totals.h"

typedef struct {
    uint32_t caller, callee; // among the functions
} ArrowKey;

// It holds the cost of each stack once, however often the call recurs in it.
typedef struct {
    ArrowKey key;
    int64_t value, base_value;
    int64_t calls;       // where the metric is of traced calls, and the arrow is direct
    bool is_indirect;    // functions that were left out lie between the two, in some stack
    bool is_out_of_line; // in some stack
    bool is_kept;
    uint32_t open; // on the path in hand
} Arrow;

typedef struct {
    Totals totals;
    VECTOR(const Group *) functions; // the costliest first
    TABLE(Arrow) arrows;
    uint64_t whole; // what shares are of
} PrunedGraph;

MUST_CHECK Error *pruned_graph_build(PrunedGraph *graph, const Slice *slice,
                                     const Pruning *pruning);
void pruned_graph_free(PrunedGraph *graph);

// What something is judged by: its cost, or with a base the size of its change.
uint64_t pruned_graph_weight(int64_t value, int64_t base_value);
