// The course of the whole recording: the heap's totals and size over time, snapshots and pauses.
#pragma once

#include "formats/trace/format.h"
#include "profile/profile.h"

// Zeroed is the start. All times are from the start of the recording.
typedef struct {
    uint64_t heap_changes;
    bool is_within_moment; // the last change did not end one
    TraceAmount allocated, short_lived;
    TraceAmount kept;  // never freed
    int64_t live;      // the same bytes, less those of processes that have ended
    HeapStep levels;   // the latest of each
    size_t reached[2]; // the step that each of them is in
    int64_t estimated_bytes, estimated_changes;
    bool is_paused;
    uint64_t pause_time;
} History;

MUST_CHECK Error *history_add_change(History *history, const TraceHeapChange *change, uint64_t time,
                                     Profile *profile);
MUST_CHECK Error *history_add_resident(History *history, uint64_t bytes, uint64_t time,
                                       Profile *profile);
MUST_CHECK Error *history_add_mark(History *history, const TraceMark *mark, uint64_t time,
                                   Profile *profile);

// Call it once the profile has its duration.
MUST_CHECK Error *history_finish(History *history, Profile *profile);

static inline void amount_add(TraceAmount *sum, TraceAmount more)
{
    *sum = (TraceAmount){value_add(sum->parts, more.parts), value_add(sum->bytes, more.bytes)};
}

// Rounds to whole blocks. What is left over goes to *carry, and into the next rounding: so a sum of
// many has no bias, and whole blocks stay as they are.
static inline int64_t amount_blocks(TraceAmount amount, int64_t *carry)
{
    enum { HALF = TRACE_PARTS_OF_BLOCK / 2 };
    int64_t parts = value_add(amount.parts, *carry + HALF);
    int64_t rest = parts & (TRACE_PARTS_OF_BLOCK - 1);
    *carry = rest - HALF;
    return (parts - rest) / TRACE_PARTS_OF_BLOCK;
}
