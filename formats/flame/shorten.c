#include "formats/flame/shorten.h"

// The outer part ends before a function's call number RECURSIVE_CALLS. The inner part starts at
// the last call of any function that is on the stack that often.
enum { MOST_OUTER = 60, MOST_INNER = 32, RECURSIVE_CALLS = 4, LEAST_REPEATS = 2 };
_Static_assert(MOST_OUTER + 1 + MOST_INNER <= DEEPEST_WHOLE_STACK, "shortening must shorten");

typedef struct {
    uint32_t parent, frame;
} AddedKey;

typedef struct {
    AddedKey key;
    uint32_t node;
} AddedNode;

typedef struct {
    Profile *profile;
    const Slice *source;
    Shortened *result;
    uint32_t marker;
    IdVector path;      // the nodes of the stack being visited, the outermost first
    size_t outer_count; // how many of them make the outer part
    uint32_t *calls;    // by function: how often it is on the path
    TABLE(AddedNode) added;
} Shortener;

static void shortener_free(Shortener *shortener)
{
    vector_free(&shortener->path);
    free(shortener->calls);
    table_free(&shortener->added);
}

void shortened_free(Shortened *shortened)
{
    slice_free(&shortened->slice);
}

// The copy keeps every node's index.
static Error *start_copy(Shortener *shortener)
{
    const Slice *source = shortener->source;
    Slice *copy = &shortener->result->slice;
    *copy = (Slice){source->profile, source->metric, .unfiltered_total = source->unfiltered_total,
                    .unfiltered_base = source->unfiltered_base};
    TRY(vector_copy(&copy->nodes, &source->nodes));
    VECTOR_EACH (cost, &source->bases)
        TRY(vector_push(&copy->bases, (BaseCost){cost->self}));
    return profile_add_marker(shortener->profile, FOLDED_FRAMES_NAME, &shortener->marker);
}

// Moves *node to its added child for `frame`.
static Error *step_to_added(Shortener *shortener, uint32_t *node, uint32_t frame)
{
    Slice *copy = &shortener->result->slice;
    AddedNode *added;
    TRY(table_put(&shortener->added, &((AddedKey){*node, frame}), &added));
    if (added->node == STACK_ROOT) {
        added->node = (uint32_t)copy->nodes.count;
        TRY(vector_push(
            &copy->nodes,
            (SliceNode){*node, frame, shortener->profile->frames.items[frame].function}));
    }
    *node = added->node;
    return NULL;
}

static const SliceNode *path_node(const Shortener *shortener, size_t index)
{
    return &shortener->source->nodes.items[shortener->path.items[index]];
}

static size_t inner_start(const Shortener *shortener)
{
    size_t count = shortener->path.count, start = count - 1;
    while (start && count - start < MOST_INNER &&
           shortener->calls[path_node(shortener, start)->function] < RECURSIVE_CALLS)
        start--;
    return start;
}

static bool is_in_outer_part(const Shortener *shortener, uint32_t function)
{
    for (size_t i = 0; i < shortener->outer_count; i++)
        if (path_node(shortener, i)->function == function)
            return true;
    return false;
}

// Whether the path has a long middle that only repeats functions of its outer part.
static bool only_repeats(const Shortener *shortener)
{
    size_t end = inner_start(shortener);
    if (end < shortener->outer_count + LEAST_REPEATS)
        return false;
    for (size_t i = shortener->outer_count; i < end; i++)
        if (!is_in_outer_part(shortener, path_node(shortener, i)->function))
            return false;
    return true;
}

static Error *shorten_path(Shortener *shortener)
{
    Shortened *result = shortener->result;
    uint32_t node = shortener->path.items[shortener->outer_count - 1];
    TRY(step_to_added(shortener, &node, shortener->marker));
    for (size_t i = inner_start(shortener); i < shortener->path.count; i++)
        TRY(step_to_added(shortener, &node, path_node(shortener, i)->frame));

    SliceNode *from = &result->slice.nodes.items[*vector_last(&shortener->path)];
    SliceNode *to = &result->slice.nodes.items[node];
    to->self = value_add(to->self, from->self);
    result->cost = value_add(result->cost, from->self);
    from->self = 0;
    if (!result->slice.bases.count)
        return NULL;
    TRY(vector_resize(&result->slice.bases, result->slice.nodes.count));
    BaseCost *bases = result->slice.bases.items, *left = &bases[*vector_last(&shortener->path)];
    bases[node].self = value_add(bases[node].self, left->self);
    left->self = 0;
    return NULL;
}

static Error *enter(Shortener *shortener, uint32_t id)
{
    const SliceNode *node = &shortener->source->nodes.items[id];
    bool recurs = ++shortener->calls[node->function] >= RECURSIVE_CALLS;
    if (!recurs && shortener->outer_count == shortener->path.count &&
        shortener->outer_count < MOST_OUTER)
        shortener->outer_count++;
    TRY(vector_push(&shortener->path, id));
    if (slice_node_has_self(shortener->source, node) &&
        (shortener->path.count > DEEPEST_WHOLE_STACK || only_repeats(shortener)))
        return shorten_path(shortener);
    return NULL;
}

static void leave(Shortener *shortener, uint32_t id)
{
    shortener->calls[shortener->source->nodes.items[id].function]--;
    shortener->path.count--;
    shortener->outer_count = SMALLER(shortener->outer_count, shortener->path.count);
}

static void sum_totals(Slice *slice)
{
    VECTOR_EACH (node, &slice->nodes) {
        node->total = 0;
        node->first_child = NO_ID;
    }
    slice_sum_up(slice);
}

static uint32_t deepest_stack(const Slice *slice)
{
    uint32_t depth = 0, deepest = 0;
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);) {
        depth = walk.leaving ? depth - 1 : depth + 1;
        if (slice->nodes.items[walk.node].self)
            deepest = LARGER(deepest, depth);
    }
    return deepest;
}

Error *shorten_stacks(Shortened *shortened, Profile *profile, const Slice *slice)
{
    uint32_t deepest = deepest_stack(slice);
    if (deepest <= DEEPEST_WHOLE_STACK)
        return NULL;
    shortened->deepest = deepest;
    SCOPED(shortener_free) Shortener shortener = {profile, slice, shortened};
    TRY(ALLOCATE(&shortener.calls, profile->functions.count));
    TRY(start_copy(&shortener));
    for (SliceWalk walk = {0}; slice_walk(slice, &walk);) {
        if (walk.leaving)
            leave(&shortener, walk.node);
        else
            TRY(enter(&shortener, walk.node));
    }
    sum_totals(&shortened->slice);
    return NULL;
}
