// A profile after the filter, for one metric: what every view is given.
//
// It is a tree of frames, built in a few linear passes with no hashing. Siblings may therefore
// share a function, or even a frame; call_tree.h and totals.h do the merging.
#pragma once

#include "profile/filter.h"

// What something cost in the profile that is compared with; zero where there is none.
typedef struct {
    int64_t self, total;
} BaseCost;

typedef struct {
    uint32_t parent;          // lower than the node's own index; NO_ID at the root, node 0
    uint32_t frame, function; // NO_ID at the root
    uint32_t first_child, next_sibling;
    int64_t self, total; // both may be 0, where only other metrics have values
    BaseCost base;
} SliceNode;

typedef struct {
    uint32_t sample; // in the profile
    uint32_t node;   // never the root
} SliceSample;

typedef struct {
    const Profile *profile;
    const Metric *metric;
    VECTOR(SliceNode) nodes;
    VECTOR(SliceSample) samples;
    int64_t unfiltered_total, unfiltered_base;
} Slice;

// Replaces the contents of `slice`, which is zeroed or was built before. A stack with every frame
// hidden keeps its cost under a [hidden] frame, which this adds to the profile.
MUST_CHECK Error *slice_build(Slice *slice, Profile *profile, const Filter *filter,
                              uint32_t metric);
void slice_free(Slice *slice);

static inline int64_t slice_total(const Slice *slice)
{
    return slice->nodes.items[STACK_ROOT].total;
}

static inline int64_t slice_base_total(const Slice *slice)
{
    return slice->nodes.items[STACK_ROOT].base.total;
}

static inline bool slice_node_has_self(const SliceNode *node)
{
    return node->self || node->base.self;
}

static inline bool slice_node_has_total(const SliceNode *node)
{
    return node->total || node->base.total;
}

static inline const Frame *slice_frame(const Slice *slice, uint32_t node)
{
    return &slice->profile->frames.items[slice->nodes.items[node].frame];
}

// Works out the totals from the self costs, and links each node to its children.
void slice_sum_up(Slice *slice);

// A depth-first walk that enters and later leaves every node but the root. Start from zero.
typedef struct {
    uint32_t node;
    bool leaving;
} SliceWalk;

static inline bool slice_walk(const Slice *slice, SliceWalk *walk)
{
    const SliceNode *node = &slice->nodes.items[walk->node];
    uint32_t next = walk->leaving ? node->next_sibling : node->first_child;
    if (next != NO_ID)
        *walk = (SliceWalk){next, false};
    else
        *walk = (SliceWalk){walk->leaving ? node->parent : walk->node, true};
    return walk->node != STACK_ROOT;
}
