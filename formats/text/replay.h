// The calls in order of time, indented.
#pragma once

#include "formats/text/style.h"
#include "profile/slowest.h"

typedef struct {
    uint64_t depth, min_time; // 0 is no limit
    bool timestamps;
} ReplayLayout;

// These write as they read, and end quietly once nobody reads the stream.

// *is_empty is whether the selection left no call.
MUST_CHECK Error *replay_write(const TextOutput *out, const Profile *profile,
                               const CallRules *rules, const ReplayLayout *layout, bool *is_empty);

MUST_CHECK Error *replay_write_slowest(const TextOutput *out, const Profile *profile,
                                       const CallRules *rules, const ReplayLayout *layout,
                                       const Slowest *slowest);
