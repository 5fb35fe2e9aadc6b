// The calls of a stretch of time as boxes, in a row for each thread and level, and bounded in
// number however many calls there are.
//
// Each call has its own box until there are too many. Then time is cut into cells of one grain, and
// the calls of a row that are shorter than the grain and begin in the same cell share a box. The
// grain doubles until the boxes fit.
#pragma once

#include "profile/sequence.h"

enum { MOST_CHART_LEVELS = 128 };

typedef struct {
    uint64_t start, end;
    uint64_t count;
    uint64_t waits;    // those of the count that are no calls, but stretches off the CPU
    uint64_t busy;     // the sum of the calls' durations
    uint64_t longest;  // of one call
    uint32_t function; // this and the next two are of the longest
    uint32_t thread;
    uint8_t kind;  // a CallKind
    bool is_mixed; // the calls are of several functions
    // The rest holds only for a single call.
    uint8_t beginning, outcome;
    char *values; // NULL, or the arguments and then the result, each ready to show and with a NUL
} CallBox;

typedef struct {
    VECTOR(CallBox) boxes; // in order of time
    Buffer arguments;      // of the call that is open on this level
} CallRow;

typedef struct {
    VECTOR(CallRow) rows; // by level
} CallLane;

typedef struct {
    VECTOR(CallLane) lanes;
    IdVector lanes_by_thread; // plus 1, or 0 for a thread without calls; it may end early
    uint64_t grain;           // 0 if every call has its own box
    uint64_t left_out;        // calls that lay too deep, or found no row
    size_t box_count, row_count, most_boxes;
} CallChart;

// Fills a zeroed chart. There are at most a quarter as many rows as `most_boxes`.
MUST_CHECK Error *call_chart_build(CallChart *chart, EventSource *source, const CallRules *rules,
                                   TimeRange range, size_t most_boxes);
void call_chart_free(CallChart *chart);
