// The state of a pass over a trace, which raw.c shares with call_records.c.
#pragma once

#include "replay/raw.h"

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
    size_t segment_count;
    TraceEarlier earlier; // than the first segment
    // From the ids of the current segment to the lasting ones.
    IdVector metrics, modules, threads, frames, stacks;
    SegmentFunctions functions;
    TABLE(uint32_t) traced_modules; // the raw ones, in the order of Calls.modules
    TABLE(LeftOutKey) left_out;     // segments may repeat them
} Reading;

// Notes that the recording lasted until then, and gives the time from its start.
static inline uint64_t pass_time(Reading *reading, uint64_t time)
{
    reading->last_time = LARGER(reading->last_time, time);
    return LARGER(time, reading->start_time) - reading->start_time;
}

// Takes the kinds about calls and system calls, and ignores others.
MUST_CHECK Error *read_call_item(Reading *reading, const TraceItem *item);
