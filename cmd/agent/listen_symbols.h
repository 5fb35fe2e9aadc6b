// Go's `symbol` route: the names of addresses in a live process.
#pragma once

#include "base/buffer.h"

// `list` is of addresses with '+' or spaces between. Appends a line for each that has a name.
MUST_CHECK Error *listen_put_symbols(uint32_t pid, const char *list, Buffer *lines);
