// What a flame graph shows, and the measures that the drawing and its script share.
#pragma once

#include "formats/flame/flame.h"
#include "formats/flame/layout.h"
#include "formats/flame/shorten.h"

typedef struct {
    const Slice *slice;
    const FlameOptions *options;
    const FlameLayout *layout;
    const Shortened *shortened;
} FlamePicture;

// In pixels.
enum { MARGIN = 16, HEADER_HEIGHT = 60, ROW_HEIGHT = 18, LABEL_INSET = 4, LABEL_BASELINE = 12 };

// Labels are monospaced, so that they can be fitted without knowing the font. This is the width
// of a character at the size that flame.css gives them, rounded up.
#define LABEL_COLUMN_WIDTH 6.65
