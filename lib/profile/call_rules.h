// A filter, worked out once for each function and thread, to apply to stacks and to events.
#pragma once

#include "profile/filter.h"

// The low bits are one for each rule of focus.
enum { CALL_IS_HIDDEN = 1 << MOST_FOCUS_RULES, CALL_IS_IGNORED = CALL_IS_HIDDEN << 1 };

typedef struct {
    uint32_t *by_function;
    bool *keeps_thread;
    uint32_t whole_focus; // the bits that a stack must gather
} CallRules;

MUST_CHECK Error *call_rules_init(CallRules *rules, const Profile *profile, const Filter *filter);
void call_rules_free(CallRules *rules);
