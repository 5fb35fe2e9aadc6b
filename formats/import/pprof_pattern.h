// The regular expressions that a pprof file brings along. regcomp() and regexec() can take hours
// over a few hundred bytes, so these are matched here, within a budget.
#pragma once

#include "base/vector.h"

// Zeroed, it matches nothing.
typedef struct {
    VECTOR(struct PatternStep) steps;
    uint64_t work;
    bool is_too_intricate; // to compile, or to match in time; then no answer is to be trusted
} PprofPattern;

void pprof_pattern_free(PprofPattern *pattern);

// Takes RE2's characters, dots and sets, with * + or ?, and its groups and alternatives, with ?.
MUST_CHECK Error *pprof_pattern_compile(PprofPattern *pattern, const char *text);

// Of the whole name.
bool pprof_pattern_matches(PprofPattern *pattern, const char *name);
