// Frees the images and lasting stacks that nothing refers to any more, so that a recording can go
// on for ever while processes and libraries come and go. The ids of the others stay as they are.
#pragma once

#include "capture/guests.h"
#include "capture/ptrace_sampler.h"

// Zeroed is ready.
typedef struct {
    size_t kept_images, kept_nodes; // by the last sweep
} Sweeper;

// Between drains, once a segment has begun and the heap has been restated. It does nothing until
// there is about twice as much as it last kept.
MUST_CHECK Error *sweep(Sweeper *sweeper, Guests *guests, const PtraceSampler *sampler);
