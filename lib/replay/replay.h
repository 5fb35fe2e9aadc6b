// The one way from a trace to a profile.
#pragma once

#include "object/object.h"
#include "profile/profile.h"

// In ns from the start of the recording. `to` is 0 for no end.
typedef struct {
    uint64_t from, to;
} TimeRange;

typedef struct {
    TimeRange time;
    ObjectSearch search;
    bool with_lines; // and with inlined functions
} ReplayOptions;

// Fills a fresh profile from the file; "-" is stdin. Damage ends the reading with a note, and is
// an error only if nothing comes before it.
MUST_CHECK Error *replay_trace(const char *path, const ReplayOptions *options, Profile *profile);
