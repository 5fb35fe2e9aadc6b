// Bookmarks along something that can only be read forwards, in bounded memory: when they grow too
// many or too large, every other one goes, and the spacing doubles.
#pragma once

#include "base/vector.h"

typedef struct {
    uint64_t position;
    void *state;
    size_t size;
} TrailMark;

typedef struct {
    void (*release)(void *state);
    uint64_t spacing;
    uint64_t next; // the position at which the next mark is due
    VECTOR(TrailMark) marks;
    size_t size;
} Trail;

void trail_free(Trail *trail);

// Takes the state, even if it fails. The first mark always stays.
MUST_CHECK Error *trail_add(Trail *trail, TrailMark mark);
