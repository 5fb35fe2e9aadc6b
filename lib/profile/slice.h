// A profile after the filter, for one metric: what every view is given.
//
// It is a tree of frames, built in a few linear passes with no hashing. Siblings may therefore
// share a function, or even a frame; call_tree.h and totals.h do the merging.
#pragma once

#include "profile/filter.h"
#include "profile/outline.h"

// What something cost in the profile that is compared with; zero where there is none.
typedef struct {
    int64_t self, total;
} BaseCost;

// What the traced calls of something came to, whichever the metric is.
typedef struct {
    int64_t count;       // its own calls, and never those beneath it
    int64_t self, total; // time
} CallCost;

typedef struct {
    uint32_t parent;          // lower than the node's own index; NO_ID at the root, node 0
    uint32_t frame, function; // NO_ID at the root
    uint32_t first_child, next_sibling;
    bool may_recur;      // if not, its function is not among its callers
    int64_t self, total; // both may be 0, where only other metrics have values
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
    VECTOR(BaseCost) bases; // by node; empty without a base, so that nodes stay small
    VECTOR(CallCost) calls; // by node; empty with a base, and where calls say nothing of the metric
    int64_t unfiltered_total, unfiltered_base;
    Outline outline; // kept from one build to the next
} Slice;

// Replaces the contents of `slice`, which is zeroed or was built from this profile before. A
// stack with every frame hidden keeps its cost under a [hidden] frame, which this adds to the
// profile.
MUST_CHECK Error *slice_build(Slice *slice, Profile *profile, const Filter *filter,
                              uint32_t metric);
void slice_free(Slice *slice);

static inline int64_t slice_total(const Slice *slice)
{
    return slice->nodes.items[STACK_ROOT].total;
}

static inline BaseCost slice_node_base(const Slice *slice, const SliceNode *node)
{
    return slice->bases.count ? slice->bases.items[node - slice->nodes.items] : (BaseCost){0};
}

static inline int64_t slice_base_total(const Slice *slice)
{
    return slice_node_base(slice, &slice->nodes.items[STACK_ROOT]).total;
}

static inline bool slice_node_has_self(const Slice *slice, const SliceNode *node)
{
    return node->self || slice_node_base(slice, node).self;
}

static inline bool slice_node_has_total(const Slice *slice, const SliceNode *node)
{
    return node->total || slice_node_base(slice, node).total;
}

static inline const Frame *slice_frame(const Slice *slice, uint32_t node)
{
    return &slice->profile->frames.items[slice->nodes.items[node].frame];
}

static inline bool slice_has_call_times(const Slice *slice)
{
    return slice->calls.count && slice->metric->calls &&
           profile_call_metric(slice->profile, CALL_TIME);
}

// False if the function that the sample's stack ends in is hidden.
bool slice_shows_leaf(const Slice *slice, SliceSample sample);

// A hidden function's cost goes to its caller, but its calls are not the caller's.
static inline int64_t slice_value(const Slice *slice, const Metric *metric, SliceSample sample)
{
    return metric->calls == CALL_COUNT && !slice_shows_leaf(slice, sample)
               ? 0
               : metric_value(metric, sample.sample);
}

// For a pass over the nodes, with a `step` of 1 or -1. The CPU's own prefetching stops at each
// page.
static inline void slice_look_ahead(const SliceNode *node, int step)
{
    enum { DISTANCE = 4096 };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside the vector
    __builtin_prefetch((const void *)((uintptr_t)node + (uintptr_t)(step * DISTANCE)));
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
    slice_look_ahead(node, 1);
    uint32_t next = walk->leaving ? node->next_sibling : node->first_child;
    if (next != NO_ID)
        *walk = (SliceWalk){next, false};
    else
        *walk = (SliceWalk){walk->leaving ? node->parent : walk->node, true};
    return walk->node != STACK_ROOT;
}
