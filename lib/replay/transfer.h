// Carries the names of the frames over into the profile.
#pragma once

#include "object/names.h"
#include "replay/raw.h"

// For each raw frame, its run of the profile's frames, outermost first.
typedef struct {
    FrameSpan *spans;
    IdVector frames;
} NamedFrames;

// Adds to the profile the modules, functions and frames of the raw frames that are `wanted`.
MUST_CHECK Error *name_frames(RawProfile *raw, const bool *wanted, const ReplayOptions *options,
                              Profile *profile, NamedFrames *named);
void named_frames_free(NamedFrames *named);
