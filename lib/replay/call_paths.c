#include "replay/call_paths.h"

void call_paths_free(CallPaths *paths)
{
    table_free(&paths->paths);
    table_free(&paths->detours);
    histograms_free(&paths->histograms);
    table_free(&paths->shared);
}

static Error *add_path(CallPaths *paths, CallPathKey key, uint32_t *id)
{
    size_t known = paths->paths.count;
    TRY(table_intern(&paths->paths, &key, id));
    if (*id < known)
        return NULL;
    CallPath *path = &paths->paths.items[*id];
    path->id = *id;
    path->histogram = NO_ID;
    path->timing.least = UINT64_MAX;
    path->thread = key.parent;
    if (key.function != PATH_ROOT) {
        path->thread = paths->paths.items[key.parent].thread;
        path->depth = paths->paths.items[key.parent].depth + 1;
    }
    return NULL;
}

Error *call_paths_root(CallPaths *paths, uint32_t thread, uint32_t *root)
{
    return add_path(paths, (CallPathKey){thread, PATH_ROOT}, root);
}

// The caller must agree too, so that the counts between any two functions stay exact.
static uint32_t find_repeat(const CallPath *paths, CallPathKey key)
{
    enum { LONGEST_CYCLE = 256 };
    if (paths[key.parent].depth < FOLDING_DEPTH)
        return NO_ID;
    uint32_t at = key.parent, caller = paths[at].key.function;
    for (size_t i = 0; i < LONGEST_CYCLE; i++, at = paths[at].key.parent)
        if (paths[at].key.function == key.function &&
            paths[paths[at].key.parent].key.function == caller)
            return at;
    return NO_ID;
}

static Error *add_cut_path(CallPaths *paths, CallPathKey key, uint32_t *id)
{
    CallPath caller = paths->paths.items[key.parent];
    TRY(call_paths_root(paths, caller.thread, id));
    TRY(add_path(paths, (CallPathKey){*id, PATH_TRUNCATED}, id));
    TRY(add_path(paths, (CallPathKey){*id, caller.key.function}, id));
    TRY(add_path(paths, (CallPathKey){*id, key.function}, id));
    paths->paths.items[*id].is_cut = true;
    return NULL;
}

static Error *find_child(CallPaths *paths, CallPathKey key, uint32_t *child)
{
    if ((*child = table_find_id(&paths->paths, &key)) != NO_ID)
        return NULL;
    CallDetour *detour = table_find(&paths->detours, &key);
    if (detour) {
        *child = detour->target;
        return NULL;
    }
    size_t depth = paths->paths.items[key.parent].depth;
    if ((*child = find_repeat(paths->paths.items, key)) != NO_ID)
        paths->paths.items[*child].is_folded = true;
    else if (!depth || (depth < DEEPEST_PATH && paths->paths.count < MOST_PATHS))
        return add_path(paths, key, child);
    else
        TRY(add_cut_path(paths, key, child));
    // They only save time.
    if (paths->detours.count >= MOST_PATHS)
        return NULL;
    TRY(table_put(&paths->detours, &key, &detour));
    detour->target = *child;
    return NULL;
}

Error *call_paths_enter(CallPaths *paths, uint32_t parent, uint32_t function, uint32_t *child)
{
    TRY(find_child(paths, (CallPathKey){parent, function}, child));
    CallPath *items = paths->paths.items;
    if (items[parent].last_child)
        items[items[parent].last_child].successor = *child;
    items[parent].last_child = *child;
    return NULL;
}

// As memory is used up, a function's paths share one in each thread, and then in all threads.
static Error *choose_histogram(CallPaths *paths, CallPath *path)
{
    enum { MOST_OF_PATHS = 1 << 14, MOST_OF_THREADS = 1 << 15 };
    uint32_t fresh = (uint32_t)paths->histograms.count;
    TRY(vector_reserve(&paths->histograms, (size_t)fresh + 1));
    path->histogram = fresh;
    if (fresh >= MOST_OF_PATHS) {
        uint32_t key[2] = {path->key.function, path->thread};
        if (fresh >= MOST_OF_THREADS && table_find_id(&paths->shared, &key) == NO_ID)
            key[1] = NO_ID;
        SharedHistogram *shared;
        TRY(table_put(&paths->shared, &key, &shared));
        shared->histogram = shared->histogram ? shared->histogram : fresh;
        path->histogram = shared->histogram;
    }
    return path->histogram == fresh ? vector_push(&paths->histograms, (Histogram){0}) : NULL;
}

Error *call_paths_make_bucket(CallPaths *paths, uint32_t path, uint32_t bucket)
{
    if (paths->paths.items[path].histogram == NO_ID)
        TRY(choose_histogram(paths, &paths->paths.items[path]));
    Histogram *histogram = &paths->histograms.items[paths->paths.items[path].histogram];
    if (bucket - histogram->first < histogram->size)
        return NULL;
    size_t before = histogram->size;
    TRY(histogram_widen(histogram, bucket));
    paths->bucket_count += histogram->size - before;
    return NULL;
}
