// Each thread's tree of traced calls, kept within bounds however the program recurs.
#pragma once

#include "base/table.h"
#include "profile/calls.h"

enum {
    // Deeper than this, a call goes back to an earlier one that has the same function and caller.
    FOLDING_DEPTH = 512,
    // Beyond either of these, a new path is only [truncated], the caller and the function.
    DEEPEST_PATH = 4096,
    MOST_PATHS = 1 << 20,
};

// In place of a raw function.
enum { PATH_ROOT = INT32_MAX, PATH_TRUNCATED = INT32_MAX - 1 };

typedef struct {
    uint32_t parent;   // lower than the path's own index; at a root, the thread
    uint32_t function; // a raw one
} CallPathKey;

typedef struct {
    CallPathKey key;
    // Guesses that spare most hashing: the child that was entered last, and the sibling that was
    // entered after this one. Both start at path 0, a root, which fits no call.
    uint32_t last_child, successor;
    uint64_t self, calls;
    CallTiming timing;
    uint32_t histogram; // NO_ID until a call has ended here
    uint32_t thread;    // in the profile
    uint32_t id;        // its own index, which would take a division to work out
    uint16_t depth;
    bool is_folded, is_cut; // some calls were led here from elsewhere
} CallPath;

typedef struct {
    CallPathKey key;
    uint32_t target;
} CallDetour;

typedef struct {
    uint32_t function_and_thread[2];
    uint32_t histogram;
} SharedHistogram;

// Zeroed is empty.
typedef struct {
    TABLE(CallPath) paths;
    TABLE(CallDetour) detours;
    Histograms histograms;
    TABLE(SharedHistogram) shared;
    size_t bucket_count;
} CallPaths;

void call_paths_free(CallPaths *paths);

// All of these may move the paths.
MUST_CHECK Error *call_paths_root(CallPaths *paths, uint32_t thread, uint32_t *root);
MUST_CHECK Error *call_paths_enter(CallPaths *paths, uint32_t parent, uint32_t function,
                                   uint32_t *child);

// Gives the path a histogram that has the bucket.
MUST_CHECK Error *call_paths_make_bucket(CallPaths *paths, uint32_t path, uint32_t bucket);

// As call_paths_enter, where that needs no hashing; otherwise NULL.
INLINED CallPath *call_paths_guess(CallPath *paths, CallPath *parent, uint32_t function)
{
    CallPath *last = &paths[parent->last_child];
    if (last->key.function == function)
        return last;
    CallPath *next = &paths[last->successor];
    if (next->key.function != function || &paths[next->key.parent] != parent)
        return NULL;
    parent->last_child = last->successor;
    return next;
}
