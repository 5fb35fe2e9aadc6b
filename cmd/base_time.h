// --base-time: the stretch of the base, where it is not the one that --time chooses.
#pragma once

#include "cmd/options.h"
#include "replay/replay.h"

// Zeroed leaves the base with --time.
typedef struct {
    const char *text;
    bool is_previous;
    uint64_t earlier; // by how much, in ns
} BaseTime;

OptionParser base_time_parse;

// Changes the options that `later` was read with into those for its base.
MUST_CHECK Error *base_time_apply(const BaseTime *time, const Profile *later,
                                  ReplayOptions *options);
