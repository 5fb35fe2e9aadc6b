#include "formats/flame/palette.h"

#include <math.h>

#include "profile/comparison.h"
#include "profile/waits.h"

// A kind's shades lie on the line between two colours.
static const struct {
    const char *name;
    uint32_t from, to;
} kinds[KIND_COUNT] = {
    [KIND_PROGRAM] = {"program", 0xf4845f, 0xfbb062},
    [KIND_INLINED] = {"inlined", 0xfbcf8a, 0xfde7a9},
    [KIND_LIBRARY] = {"library", 0x7db4e6, 0x9fd8e6},
    [KIND_KERNEL] = {"kernel", 0xb09ce8, 0xd3b8f0},
    [KIND_JIT] = {"JIT", 0x7cc896, 0xb4de8e},
    [KIND_WAIT] = {"off the CPU", 0x8fb3b0, 0xb5d0cb},
    [KIND_MARKER] = {"not code", 0xcdd1d8, 0xdcdfe4},
};

FlameKind flame_kind(const Profile *profile, const FlameBox *box)
{
    if (box->function == NO_ID)
        return KIND_MARKER;
    switch (profile_module_of(profile, box->function)->kind) {
    case MODULE_PROGRAM:
        return box->inlined ? KIND_INLINED : KIND_PROGRAM;
    case MODULE_LIBRARY:
        return box->inlined ? KIND_INLINED : KIND_LIBRARY;
    case MODULE_KERNEL:
        return KIND_KERNEL;
    case MODULE_JIT:
        return KIND_JIT;
    default:
        return waits_is_kind(profile, box->function) ? KIND_WAIT : KIND_MARKER;
    }
}

const char *flame_kind_name(FlameKind kind)
{
    return kinds[kind].name;
}

static uint32_t blend(uint32_t first, uint32_t second, uint8_t position)
{
    uint32_t color = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        uint32_t from = first >> shift & 0xff, to = second >> shift & 0xff;
        color |= (from * (UINT8_MAX - position) + to * position) / UINT8_MAX << shift;
    }
    return color;
}

static uint32_t shade(FlameKind kind, uint8_t position)
{
    return blend(kinds[kind].from, kinds[kind].to, position);
}

uint32_t flame_change_color(double change)
{
    enum { UNCHANGED = 0xe6e7ea, GROWN = 0xf4604f, SHRUNK = 0x4f97f0 };
    return blend(UNCHANGED, change > 0 ? GROWN : SHRUNK,
                 (uint8_t)(fmin(fabs(change), 1) * UINT8_MAX));
}

// Noise is only tinted, so that the eye goes to what really changed.
static uint32_t compared_color(const Slice *slice, const FlameBox *box)
{
    int64_t before = box->base.total, after = box->total;
    double change = units_percent(change_of(before, after), LARGER(before, after)) / 100;
    return flame_change_color(change_is_significant(slice, before, after)
                                  ? copysign(0.35, change) + 0.65 * change
                                  : 0.15 * change);
}

uint32_t flame_kind_color(FlameKind kind)
{
    return shade(kind, UINT8_MAX / 2);
}

uint32_t flame_color(const Slice *slice, const FlameBox *box)
{
    const Profile *profile = slice->profile;
    if (profile->base.is_present)
        return compared_color(slice, box);
    const char *name = flame_box_name(profile, box);
    return shade(flame_kind(profile, box), (uint8_t)hash_bytes(name, strlen(name)));
}
