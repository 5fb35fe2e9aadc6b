// Where each frame of a flame graph lies, in rows and in the metric's unit. It knows no pixels.
#pragma once

#include "profile/call_tree.h"

typedef struct {
    uint32_t function; // NO_ID for the root, which stands for everything
    uint32_t row;      // 0 for the root
    bool inlined;
    int64_t start, total, self; // start and total lie within those of the parent
    BaseCost base;
} FlameBox;

typedef struct {
    // Each box is followed by its descendants. Siblings are in name order, packed to the left.
    VECTOR(FlameBox) boxes;
    uint32_t row_count;
    double min_percent;
    int64_t vanished; // the base's cost in calls that have none now, and so no width
    int64_t left_out; // the cost of the stacks that lost frames to min_percent
} FlameLayout;

// Replaces the contents of `layout`, which is zeroed or was built before. It gives up, leaving an
// incomplete layout, as soon as there are more than `most_boxes`.
MUST_CHECK Error *flame_layout_build(FlameLayout *layout, CallTree *tree, double min_percent,
                                     size_t most_boxes);
void flame_layout_free(FlameLayout *layout);

const char *flame_box_name(const Profile *profile, const FlameBox *box);
