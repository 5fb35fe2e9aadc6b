// A flame graph: one SVG file that needs nothing else, and reads well with or without its script.
#pragma once

#include <stdio.h>

#include "profile/slice.h"

enum { FLAME_LEAST_WIDTH = 640, FLAME_DEFAULT_WIDTH = 1200, FLAME_MOST_WIDTH = 100000 };

// For min_percent: a tenth of a pixel, or as much more as keeps the file small.
#define FLAME_MIN_AUTOMATIC (-1.0)

typedef struct {
    const char *title;  // NULL for the recorded command
    uint64_t width;     // in pixels
    double min_percent; // of the slice's total; cheaper frames are left out
    bool inverted;      // merge stacks from their innermost frames
    bool icicle;        // the root is at the top
} FlameOptions;

// `profile` is the slice's. It gains a marker frame if any stack is too deep to draw whole.
MUST_CHECK Error *flame_write(FILE *stream, Profile *profile, const Slice *slice,
                              const FlameOptions *options);
