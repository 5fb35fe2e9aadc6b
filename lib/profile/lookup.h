// Finds the function that a user named.
#pragma once

#include "profile/slice.h"

// Among the functions in the slice, tries in turn: the whole label, signature or name; the name
// without its namespace or template arguments; any part of the name. NAME@MODULE narrows the
// search, and NAME#N takes the Nth costliest of several. The error for an ambiguous or unknown name
// lists the candidates.
MUST_CHECK Error *lookup_function(const Slice *slice, const char *wanted, uint32_t *function);
