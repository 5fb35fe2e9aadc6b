// Chooses the part of a name that a narrow frame shows.
#pragma once

#include "base/buffer.h"

// With fewer columns, a name cut in the middle says nothing.
enum { LEAST_CUT_COLUMNS = 7 };

// Returns the text to give text_fit, kept in `scratch`, or "" if no label is worth showing.
// Leading scopes go for as long as eliding template arguments is not enough, then the last
// part's own template arguments: std::map<K, V>::find<T> comes down to "find".
const char *label_choose(Buffer *scratch, const char *name, size_t columns);
