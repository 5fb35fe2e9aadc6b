// Finds a program or library that another tool's profile lists, often by its path alone.
#pragma once

#include "object/object.h"
#include "profile/profile.h"

// Each but the path may be zero, for not known.
typedef struct {
    const char *path;
    BuildId build_id;
    uint64_t inode;
    uint64_t code_end; // the offset in the file at which its mapped code ended
    uint64_t listed_unix_ns;
} ListedFile;

// Fails, with the remedy, if the file is gone or is evidently not the one that ran. It is in doubt
// if nothing shows that it is.
MUST_CHECK Error *listed_file_open(const ListedFile *file, const ObjectSearch *search,
                                   Object **object, bool *is_in_doubt);

// Such profiles do not say what a module is, so this goes by the names that perf and pprof give.
ModuleKind listed_file_kind(const char *path, bool is_in_upper_half);
