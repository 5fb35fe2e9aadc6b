// Finds functions in a call tree, expanding only the nodes that lead to them.
#pragma once

#include "profile/call_tree.h"

// The first node whose function is `wanted` (a flag for each function) after `from`, in the order
// in which a fully expanded tree is listed. A `step` of 1 goes forwards, -1 backwards, and 0
// forwards from `from` itself. With NO_ID for `from`, it starts at the end that it goes away from.
// *node is NO_ID if there is none.
MUST_CHECK Error *tree_find_next(CallTree *tree, const bool *wanted, uint32_t from, int step,
                                 uint32_t *node);

// The function's node on the branch where most of its cost lies, or NO_ID.
MUST_CHECK Error *tree_find_costliest(CallTree *tree, uint32_t function, uint32_t *node);
