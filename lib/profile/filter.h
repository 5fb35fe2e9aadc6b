// Which samples and frames a user asked for.
#pragma once

#include <regex.h>

#include "profile/profile.h"

typedef enum {
    RULE_FOCUS,  // keep only stacks with a matching frame; several must all match
    RULE_IGNORE, // drop stacks with a matching frame
    RULE_HIDE,   // drop matching frames; their cost goes to their callers
} RuleAction;

enum { MOST_FOCUS_RULES = 24 };

typedef struct {
    RuleAction action;
    regex_t *pattern;
    const char *text;      // of the pattern
    FunctionName function; // the one that it is about, where there is no pattern
} FrameRule;

// Zeroed keeps everything. An empty list is no restriction.
typedef struct {
    VECTOR(FrameRule) rules;
    IdVector pids, tids;
    VECTOR(char *) comms;
    bool comms_are_of_threads; // and not of their processes too
    bool no_idle;
    bool no_inline;
    bool fold_recursion;
} Filter;

void filter_free(Filter *filter);

// `pattern` is a POSIX extended regular expression, sought anywhere in a function's label. It
// must outlive the filter.
MUST_CHECK Error *filter_add_pattern(Filter *filter, RuleAction action, const char *pattern);

MUST_CHECK Error *filter_add_comm(Filter *filter, const char *name);

// Whether the filter can drop samples.
bool filter_is_selective(const Filter *filter);

bool filter_keeps_thread(const Filter *filter, const Profile *profile, const Thread *thread);
bool rule_matches(const FrameRule *rule, const Profile *profile, uint32_t function);

// Adds a note on why the filter leaves nothing.
MUST_CHECK Error *filter_explain_emptiness(const Filter *filter, Profile *profile);
