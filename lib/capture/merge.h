// Takes several streams in order of time: a heap with the earliest stream first.
#pragma once

#include "base/vector.h"

typedef struct {
    uint64_t time; // of the stream's next record
    uint32_t stream;
} MergeEntry;

typedef VECTOR(MergeEntry) Merge;

// After the time of the entry at `at` has grown.
static inline void merge_sift(Merge *merge, size_t at)
{
    MergeEntry *heap = merge->items, moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        child += child + 1 < merge->count && heap[child + 1].time < heap[child].time;
        if (moved.time <= heap[child].time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

// Once the entries have been pushed.
static inline void merge_begin(Merge *merge)
{
    for (size_t i = merge->count / 2; i-- > 0;)
        merge_sift(merge, i);
}

// After the first stream's record was taken: it has another at `time`, or no more.
static inline void merge_advance(Merge *merge, bool has_more, uint64_t time)
{
    if (has_more)
        merge->items[0].time = time;
    else
        merge->items[0] = merge->items[--merge->count];
    if (merge->count > 1)
        merge_sift(merge, 0);
}

// The earliest time of the streams other than the first; UINT64_MAX if there are none.
static inline uint64_t merge_second_time(const Merge *merge)
{
    uint64_t time = UINT64_MAX;
    for (size_t i = 1; i <= 2 && i < merge->count; i++)
        time = SMALLER(time, merge->items[i].time);
    return time;
}
