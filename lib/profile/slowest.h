// Finds a function's slowest calls.
#pragma once

#include "profile/call_rules.h"
#include "profile/events.h"

enum { MOST_CALLERS_KEPT = 16 };

typedef struct {
    Call call;
    uint64_t duration;
    uint32_t caller_count;               // all that are not hidden
    uint32_t callers[MOST_CALLERS_KEPT]; // functions, the innermost first
} SlowCall;

typedef struct {
    uint32_t function;
    uint64_t wanted;
    void (*progress)(void *context, const char *activity, double percent); // may be NULL
    void *progress_context;

    VECTOR(SlowCall) calls; // the slowest first
    uint64_t candidates;
} Slowest;

// Among the selected calls that begin in the profile's range. One within another is part of that.
MUST_CHECK Error *slowest_find(Slowest *slowest, const Profile *profile, const CallRules *rules);
void slowest_free(Slowest *slowest);
