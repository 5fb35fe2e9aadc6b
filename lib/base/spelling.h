// For suggesting what a user meant to type.
#pragma once

#include <stddef.h>

// Levenshtein's distance, ignoring case; large for long strings.
size_t spelling_distance(const char *a, const char *b);
