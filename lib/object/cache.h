// $XDG_CACHE_HOME/dprof: a flat folder of files that are costly or impossible to get again.
//
// An entry appears whole, by a rename, and never changes; so several recorders and readers can use
// the cache at once with no lock. The entries that were used longest ago go first when it outgrows
// $DPROF_CACHE_SIZE. Nothing depends on it: callers tolerate every failure here.
#pragma once

#include "base/draft.h"

// The path of an entry that exists, which counts as a use of it. Release it with free().
MUST_CHECK Error *cache_find(const char *name, char **path);

// The folder, if entries could be kept in it. This makes nothing. Release it with free().
MUST_CHECK Error *cache_check(char **folder);

// An entry being written. Start from CACHE_NO_DRAFT.
typedef struct {
    Draft file;
    char *name;
} CacheDraft;

#define CACHE_NO_DRAFT ((CacheDraft){NO_DRAFT})

// Fails if the cache is off, is not the user's alone, or is too small for `size` bytes.
MUST_CHECK Error *cache_draft_begin(CacheDraft *draft, const char *name, uint64_t size);
MUST_CHECK Error *cache_draft_commit(CacheDraft *draft);

// Removes the draft unless it was committed.
void cache_draft_free(CacheDraft *draft);
