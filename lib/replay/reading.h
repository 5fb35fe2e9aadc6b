// One pass over a trace: takes each record, and sums it into a RawProfile.
#pragma once

#include "replay/ledger.h"

typedef struct {
    uint64_t offset;
    uint32_t module;
    StringId symbol;
} LeftOutKey;

typedef struct {
    RawProfile *raw;
    Profile *profile;
    const ReplayOptions *options;
    TraceReader *reader;
    uint64_t start_time, last_time;
    size_t segment_count, sample_count;
    size_t first_segment, segment; // as numbered through all files, from 1
    bool has_end;
    TraceEnd end;
    TraceEarlier earlier; // than the first segment
    // From the ids of the current segment to the lasting ones.
    IdVector metrics, modules, threads, frames, stacks;
    SegmentFunctions functions;
    TABLE(uint32_t) traced_modules; // the raw ones, in the order of Calls.modules
    TABLE(LeftOutKey) left_out;     // segments may repeat them
    // Only for a file of a folder:
    Ledger *ledger;
    uint32_t recorder;
    uint64_t shift, longest; // from the start of the profile to its own, and from that to its end
} Reading;

// Notes that the recording lasted until then, and gives the time from its start.
static inline uint64_t pass_time(Reading *reading, uint64_t time)
{
    reading->last_time = LARGER(reading->last_time, time);
    time = LARGER(time, reading->start_time) - reading->start_time;
    return reading->ledger ? reading->shift + SMALLER(time, reading->longest) : time;
}

MUST_CHECK Error *reading_take(Reading *reading, const TraceItem *item);

// Once it is read: adds its CPU time to the profile's, and makes its exit status the profile's.
void reading_add_usage(const Reading *reading);
void reading_tell_ending(const Reading *reading);

// The reader stays open.
void reading_free(Reading *reading);

// Takes the kinds about calls and system calls, and ignores others.
MUST_CHECK Error *read_call_item(Reading *reading, const TraceItem *item);
