// Bounds the height of a picture by replacing the middle of each very deep stack with one frame.
//
//   main parse list list list list ... list list token   becomes
//   main parse list list list [folded frames] list token
//
// Both ends stay, so no self cost moves, and stacks that differ only in how deep they recur merge.
// Where that is needed at all, shorter stacks join in if their middle is nothing but repetition.
#pragma once

#include "profile/slice.h"

enum { DEEPEST_WHOLE_STACK = 100 };

#define FOLDED_FRAMES_NAME "[folded frames]"

typedef struct {
    Slice slice;      // nodes only, no samples; empty when no stack is too deep
    int64_t cost;     // of the stacks that were shortened
    uint32_t deepest; // the number of frames in the longest of them, or 0
} Shortened;

// `shortened` is zeroed. Adds the marker frame to `profile`, the slice's own, if it is needed.
MUST_CHECK Error *shorten_stacks(Shortened *shortened, Profile *profile, const Slice *slice);
void shortened_free(Shortened *shortened);
