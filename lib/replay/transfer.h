// Carries the names of the frames over into the profile.
#pragma once

#include "object/names.h"
#include "replay/raw.h"

// For each raw frame, its run of the profile's frames, outermost first.
typedef struct {
    FrameSpan *spans;
    IdVector frames;
    uint32_t *modules; // by raw module: the profile's, or NO_ID
} NamedFrames;

// Adds to the profile the modules, functions and frames of the raw frames that are `wanted`.
MUST_CHECK Error *name_frames(RawProfile *raw, const bool *wanted, const ReplayOptions *options,
                              Profile *profile, NamedFrames *named);

// The profile's module for a raw one, which is added if none of its frames was wanted.
MUST_CHECK Error *name_module_alone(const RawProfile *raw, uint32_t module, Profile *profile,
                                    NamedFrames *named, uint32_t *id);
void named_frames_free(NamedFrames *named);
