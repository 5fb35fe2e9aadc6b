// Finds the source files that debug information names.
#pragma once

#include <sys/stat.h>

#include "object/object.h"

#define NEWER_SOURCE_NOTE                                                                       \
    "%s is newer than the binary, so the text may not be what ran; name a folder with the old " \
    "source by --source-dir, or record again"

#define PRIVATE_SOURCE_NOTE                                                                   \
    "the source %s was left out, as root reads only those that anybody may; name its folder " \
    "with --source-dir"

// Zeroed is nothing found.
typedef struct {
    char *path;
    uint64_t modified;
    Buffer contents;
    bool is_private; // one was passed over, since not everybody may read it
} FoundSource;

// Looks in the user's folders, under the sysroot, and then where the name says.
MUST_CHECK Error *source_find(const ObjectSearch *search, const char *name, FoundSource *found);
// For a name that must not lead anywhere else.
MUST_CHECK Error *source_find_in_folders(const ObjectSearch *search, const char *name,
                                         FoundSource *found);
void found_source_free(FoundSource *found);
