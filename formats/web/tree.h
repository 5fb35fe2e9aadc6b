// A slice in the page's shape: merged by function, and its samples by node and thread.
#pragma once

#include "profile/slice.h"

typedef struct {
    uint32_t depth, function; // 0 and NO_ID at the root
    bool inlined;             // in every stack that passes through here
} WebNode;

typedef struct {
    uint32_t node, thread;
} WebRow;

// It suits every slice of one profile and filter, whichever the metric. Zeroed is empty.
typedef struct {
    VECTOR(WebNode) nodes;   // depth first, and siblings in order of label
    VECTOR(WebRow) rows;     // in order of node, then thread
    uint32_t *row_of_sample; // by the profile's sample; NO_ID if it is not selected
} WebTree;

MUST_CHECK Error *web_tree_build(WebTree *tree, const Slice *slice);
void web_tree_free(WebTree *tree);
