// Unwinds one sample, choosing the way frame by frame.
#pragma once

#include "unwind/rules.h"

typedef struct {
    Mapping *mapping; // NULL for a leaf that lies in none
    uint64_t address; // in a caller, the return address less one
} UnwoundFrame;

typedef enum { WALK_WHOLE, WALK_BEYOND_COPY, WALK_NO_RULE } WalkEnd;

// Zeroed is ready.
typedef struct {
    Rules rules;
    VECTOR(UnwoundFrame) frames; // of the last walk, leaf first
    WalkEnd end;
} Unwinder;

void unwinder_free(Unwinder *unwinder);

MUST_CHECK Error *unwinder_walk(Unwinder *unwinder, const SpaceProcess *process,
                                const StackCopy *stack, Registers registers);
