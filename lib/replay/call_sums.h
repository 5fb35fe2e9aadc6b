// Sums the time and the calls of each path, as the records of calls go by.
#pragma once

#include "formats/trace/format.h"
#include "profile/profile.h"
#include "replay/call_paths.h"

typedef struct {
    uint32_t id;  // the raw one
    bool is_call; // unlike time off the CPU
    bool is_syscall;
} SegmentFunction;

typedef VECTOR(SegmentFunction) SegmentFunctions;

typedef struct {
    uint64_t start;
    uint32_t caller; // the path to go back to
    bool is_counted;
} OpenCall;

// A thread, under all the names that it takes.
typedef struct {
    TaskKey key;
    VECTOR(OpenCall) open;
    uint32_t path;
    uint64_t time;
    size_t first_segment;
    size_t syscall_depth; // from 1, of an open system call, whose time stays with its caller
    bool is_ending;       // its last operation left a call unfinished
    CallEnding ending;    // of raw functions
} CallThread;

typedef struct {
    uint64_t from, to; // on the trace's clock; time is clipped to this, and calls begin in it
    CallPaths paths;
    TABLE(CallThread) threads;
    size_t room_for_open; // in all threads
    size_t moved;         // open calls that went with a thread to its new name
    bool is_damaged;
} CallSums;

typedef struct {
    const TraceCalls *calls;
    const SegmentFunctions *functions;
    size_t segment;  // from 1
    uint32_t thread; // in the profile
    TaskKey task;
    size_t file_segment; // the first of its file
} CallRecord;

MUST_CHECK Error *call_sums_add(CallSums *sums, const CallRecord *record);

// A measure of the memory and the work that did not come with an operation of their own.
size_t call_sums_size(const CallSums *sums);
void call_sums_free(CallSums *sums);
