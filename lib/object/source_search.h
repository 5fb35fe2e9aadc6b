// Finds the source files that debug information names.
#pragma once

#include <sys/stat.h>

#include "object/object.h"

// Zeroed is nothing found.
typedef struct {
    char *path;
    uint64_t modified;
    Buffer contents;
} FoundSource;

// Looks in the user's folders, under the sysroot, and then where the name says.
MUST_CHECK Error *source_find(const ObjectSearch *search, const char *name, FoundSource *found);
void found_source_free(FoundSource *found);
