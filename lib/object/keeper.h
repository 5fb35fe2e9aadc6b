// Keeps copies of the objects that were hit in the cache, so that a rebuild or an upgrade does not
// spoil a trace. It copies a slice at a time, so that sampling is not held up.
#pragma once

#include "object/cache.h"
#include "object/object.h"

// Zeroed is idle.
typedef struct {
    VECTOR(const Object *) waiting; // the last is being copied
    bool is_copying;
    CacheDraft draft;
    uint64_t copied;
} Keeper;

void keeper_free(Keeper *keeper);

// The object must outlive the keeper.
MUST_CHECK Error *keeper_add(Keeper *keeper, const Object *object);

static inline bool keeper_is_busy(const Keeper *keeper)
{
    return keeper->waiting.count != 0;
}

// Copies for a few milliseconds. An object that cannot be kept is dropped without an error.
MUST_CHECK Error *keeper_work(Keeper *keeper);

// The path of the kept copy, if there is one. Release it with free().
MUST_CHECK Error *keeper_find(const ObjectIdentity *identity, char **path);
