// What the first pass over a trace leaves behind, so that its calls can be read in order of time.
// It follows the threads, functions and segments, and not the calls. Private to lib/replay.
#pragma once

#include "formats/trace/item.h"
#include "profile/events.h"
#include "profile/profile.h"
#include "replay/raw_calls.h"

typedef struct {
    uint32_t thread, lane;
} IndexedThread;

typedef struct {
    Bytes signature;
    uint32_t function; // the profile's
    CallKind kind;
} IndexedFunction;

// Where a segment's own numbers start in the index's lists.
typedef struct {
    size_t threads, functions;
} IndexedSegment;

typedef struct {
    uint64_t start_time, file_start;
    uint64_t record_count; // of calls
    VECTOR(IndexedSegment) segments;
    VECTOR(IndexedThread) threads;
    IdVector defined;                  // the raw function of each record that defines one
    VECTOR(IndexedFunction) functions; // by raw function
    TABLE(TaskKey) lanes;
    Arena signatures;
    size_t signature_bytes;
    // For each run of 2^run_shift records, the time of the earliest operation in it or after it.
    VECTOR(uint64_t) horizons;
    unsigned run_shift;
} CallIndex;

void call_index_free(CallIndex *index);

// Takes each item after the pass has. `threads` are the segment's.
MUST_CHECK Error *call_index_add(CallIndex *index, const TraceItem *item, const IdVector *threads,
                                 const RawCalls *calls, const Profile *profile);

// For records of calls that the pass skips, the earliest of which begins at that time.
MUST_CHECK Error *call_index_add_records(CallIndex *index, uint64_t count, uint64_t time);

// Once the functions have their names.
MUST_CHECK Error *call_index_finish(CallIndex *index, const RawCalls *calls,
                                    const Profile *profile);

static inline size_t call_index_size(const CallIndex *index)
{
    return index->segments.count + index->threads.count;
}

// Nothing from that record on happened before this time.
static inline uint64_t call_index_horizon(const CallIndex *index, uint64_t record)
{
    return record < index->record_count ? index->horizons.items[record >> index->run_shift]
                                        : UINT64_MAX;
}
