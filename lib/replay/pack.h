// Writes a trace that needs no other file: the recording as it is, then a segment with its names.
#pragma once

#include "replay/replay.h"

typedef struct {
    size_t module_count, source_count;
    bool has_code; // asked for, or kept from an earlier packing
    uint64_t size;
} PackSummary;

// The profile gets the facts of the recording, and a note for each module that has no names to
// pack. `options` has no time range.
MUST_CHECK Error *replay_pack(const char *path, const ReplayOptions *options, int out,
                              Profile *profile, PackSummary *summary);
