// A profile's stacks in depth-first order. A slice that is built in that order is walked from one
// end of its memory to the other, which is several times faster than in the order of recording.
#pragma once

#include "profile/profile.h"

typedef struct {
    uint32_t parent; // lower than the step's own index; step 0 is the root
    uint32_t frame, function;
    bool recurs; // its function is among its callers
} OutlineStep;

typedef struct {
    uint32_t sample, step, thread;
} OutlineSample;

// Zeroed is empty.
typedef struct {
    VECTOR(OutlineStep) steps;
    VECTOR(OutlineSample) samples; // in the order of their steps
} Outline;

// Does nothing unless the profile has gained stacks or samples since the last call.
MUST_CHECK Error *outline_update(Outline *outline, const Profile *profile);
void outline_free(Outline *outline);
