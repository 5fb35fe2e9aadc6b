// Merges the threads' operations by time. Private to lib/replay.
//
// It reads ahead only until the index says that nothing earlier is to come. What it has read waits
// in its thread's lane, still encoded.
#pragma once

#include "formats/trace/calls.h"
#include "replay/call_scan.h"

typedef struct {
    ScannedCalls scanned; // its columns lie in `bytes`
    uint8_t *bytes;
    uint64_t number;
    ScanPlace place;
} WaitingCalls;

typedef struct {
    // These are all that a bookmark holds:
    uint64_t record;        // earlier ones are used up
    uint64_t used;          // operations of that one
    uint64_t time;          // of the last operation that was used
    uint64_t first_segment; // in which the thread has calls, from 1

    VECTOR(WaitingCalls) waiting;
    size_t head;
    TraceCallCursor cursor; // in the record at the head
    TraceCallOp next;
} MergeLane;

typedef struct {
    const CallIndex *index;
    int fd;
    VECTOR(MergeLane) lanes;
    ScanPlace place;  // where to wake
    uint64_t records; // that have been read

    bool is_awake, is_damaged;
    CallScan scan;
    IdVector heap; // the lanes that have a next operation, the earliest first
    uint64_t horizon;
    size_t waiting_bytes;
} CallMerge;

// Its bytes are good until the merge goes on.
typedef struct {
    const TraceCallOp *op; // NULL at the end
    const ScannedCalls *record;
} MergedOp;

MUST_CHECK Error *call_merge_init(CallMerge *merge, const CallIndex *index, int fd);
void call_merge_free(CallMerge *merge);

// Makes a zeroed merge go on from the same place. It reads nothing until it is used.
MUST_CHECK Error *call_merge_copy(const CallMerge *merge, CallMerge *copy);

// The earliest operation that has not been taken; and taking it.
MUST_CHECK Error *call_merge_peek(CallMerge *merge, MergedOp *earliest);
void call_merge_take(CallMerge *merge);
