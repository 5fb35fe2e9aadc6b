#include "formats/export/series.h"

#include "formats/export/export.h"

bool series_is_timed(const Slice *slice)
{
    Timing timing = slice->metric->timing;
    return (timing == TIMING_MOMENTS || timing == TIMING_STRETCHES) && !slice->profile->time_step;
}

Error *series_of_timeline(const Slice *slice, Series *series)
{
    const Profile *profile = slice->profile;
    AUTO_FREE uint32_t *node_of_sample = NULL;
    TRY(ALLOCATE(&node_of_sample, profile->samples.count));
    VECTOR_EACH (sample, &slice->samples)
        node_of_sample[sample->sample] = sample->node;
    VECTOR_EACH (timed, &slice->metric->timeline) {
        Point point = {timed->time, timed->value, node_of_sample[timed->sample],
                       profile->samples.items[timed->sample].thread};
        if (point.node != STACK_ROOT && point.value)
            TRY(vector_push(series, point));
    }
    return NULL;
}

// Numbers the stacks depth first, once siblings of one function are merged.
static Error *rank_nodes(const Slice *slice, uint32_t *ranks)
{
    typedef struct {
        uint32_t parent, function;
    } BranchKey;
    typedef struct {
        BranchKey key;
        uint32_t descendants, rank, next_rank;
    } Branch;
    AUTO_TABLE TABLE(Branch) tree = {0};
    for (uint32_t i = 0; i < slice->nodes.count; i++) {
        const SliceNode *node = &slice->nodes.items[i];
        BranchKey key = {i == STACK_ROOT ? NO_ID : ranks[node->parent], node->function};
        TRY(table_intern(&tree, &key, &ranks[i]));
    }
    for (size_t i = tree.count; i-- > 1;)
        tree.items[tree.items[i].key.parent].descendants += tree.items[i].descendants + 1;
    for (size_t i = 1; i < tree.count; i++) {
        Branch *branch = &tree.items[i], *parent = &tree.items[branch->key.parent];
        branch->rank = branch->next_rank = parent->next_rank + 1;
        parent->next_rank += branch->descendants + 1;
    }
    for (uint32_t i = 0; i < slice->nodes.count && ranks[i] < tree.count; i++)
        ranks[i] = tree.items[ranks[i]].rank;
    return NULL;
}

static int by_rank(const void *left, const void *right, void *context)
{
    const Point *a = left, *b = right;
    const uint32_t *ranks = context;
    if (ranks[a->node] != ranks[b->node])
        return COMPARE(ranks[a->node], ranks[b->node]);
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->thread, b->thread);
}

Error *series_of_sums(const Slice *slice, Series *series)
{
    VECTOR_EACH (sample, &slice->samples) {
        Point point = {0, slice_value(slice, slice->metric, *sample), sample->node,
                       slice->profile->samples.items[sample->sample].thread};
        if (point.value)
            TRY(vector_push(series, point));
    }
    AUTO_FREE uint32_t *ranks = NULL;
    TRY(ALLOCATE(&ranks, slice->nodes.count));
    TRY(rank_nodes(slice, ranks));
    vector_sort_with(series, by_rank, ranks);
    return NULL;
}

Error *series_of_slice(const Slice *slice, Series *series)
{
    return series_is_timed(slice) ? series_of_timeline(slice, series)
                                  : series_of_sums(slice, series);
}

static TaskIds ids_of(const Profile *profile, const Point *point)
{
    return export_ids_of(profile, point->thread);
}

Error *series_group_by_thread(const Profile *profile, Series *series)
{
    typedef struct {
        TaskIds key;
        size_t count, next;
    } Share;
    AUTO_TABLE TABLE(Share) shares = {0};
    Share *share;
    VECTOR_EACH (point, series) {
        TaskIds ids = ids_of(profile, point);
        TRY(table_put(&shares, &ids, &share));
        share->count++;
    }
    for (size_t i = 1; i < shares.count; i++)
        shares.items[i].next = shares.items[i - 1].next + shares.items[i - 1].count;
    AUTO_VECTOR Series mixed = *series;
    *series = (Series){0};
    TRY(vector_resize(series, mixed.count));
    VECTOR_EACH (point, &mixed) {
        TaskIds ids = ids_of(profile, point);
        TRY(table_put(&shares, &ids, &share));
        series->items[share->next++] = *point;
    }
    return NULL;
}

size_t series_end_of_thread(const Profile *profile, const Series *series, size_t first)
{
    TaskIds ids = ids_of(profile, &series->items[first]);
    size_t end = first + 1;
    for (; end < series->count; end++) {
        TaskIds other = ids_of(profile, &series->items[end]);
        if (other.pid != ids.pid || other.tid != ids.tid)
            break;
    }
    return end;
}
