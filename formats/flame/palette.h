// The colours of frames: a hue for each kind of code, and a shade for each name.
#pragma once

#include "formats/flame/layout.h"

typedef enum {
    KIND_PROGRAM,
    KIND_INLINED,
    KIND_LIBRARY,
    KIND_KERNEL,
    KIND_JIT,
    KIND_WAIT,
    KIND_MARKER,
    KIND_COUNT,
} FlameKind;

FlameKind flame_kind(const Profile *profile, const FlameBox *box);
const char *flame_kind_name(FlameKind kind);

// Colours are 0xRRGGBB, light enough for dark text, and the same in every run.
uint32_t flame_kind_color(FlameKind kind);

// With a base, it shows the change in the box's total instead.
uint32_t flame_color(const Slice *slice, const FlameBox *box);

// From -1, for a cost that is all but gone, over 0 to 1, for a new one.
uint32_t flame_change_color(double change);
