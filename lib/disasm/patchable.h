// Whether a function's first instructions can give way to a jump, with nothing else changed.
#pragma once

#include "disasm/survey.h"

// The instructions that must move.
typedef struct {
    uint64_t start, end;
    bool goes_on; // to the one at `end`
} Displaced;

// `function` is the first of those in the layout with its start. Sets *refusal to NULL, or to words
// that follow the function's name. `swaps_return` is for a hook that changes the return address.
MUST_CHECK Error *patchable_check(const Survey *survey, size_t function, bool swaps_return,
                                  Displaced *displaced, const char **refusal);
