// One thread's open calls, and the operations that are yet to be written for it.
#pragma once

#include "abi/calls.h"
#include "base/buffer.h"
#include "capture/call_functions.h"

typedef enum {
    OPEN_IS_TAIL = 1,
    OPEN_IS_REGION = 2, // it has the place of the call beneath it
    OPEN_IS_RESUMED = 4,
    OPEN_IS_SYSCALL = 8, // likewise; only time off the CPU goes beneath it
} OpenFlags;

typedef struct {
    uint32_t place;
    uint32_t function;
    uint32_t flags;
    uint32_t values_size; // of one that is not written yet
    uint64_t time;
} OpenCall;

typedef VECTOR(OpenCall) OpenCalls;

typedef struct {
    uint32_t place;
    uint32_t function; // of the last in a chain of tail calls
    uint32_t caller_place;
    bool has_caller; // that was left with it
} ParkedCall;

// Of one process, since a coroutine may go on in another thread.
typedef TABLE(ParkedCall) ParkedCalls;

// What all threads share.
typedef struct {
    Sink *sink;
    CallFunctions functions;
    uint64_t least_time; // shorter calls are not written
    uint64_t count, untimed_count;
} CallLog;

// Zeroed but for the first four.
typedef struct {
    CallLog *log;
    uint32_t pid, tid;
    ParkedCalls *parked;
    const void *ring; // that the last event came by
    OpenCalls open;
    size_t written_depth; // the open calls beyond it may yet turn out too short, or came in a pause
    Buffer held_values;   // theirs
    Buffer next_values;
    Buffer ops, gaps, values;
    uint64_t start_time, written_time; // of the record in hand
    uint64_t time;                     // of the last event
    uint64_t off_cpu_since;
    OpenCall untimed; // the last such call
} CallThread;

void call_thread_free(CallThread *thread);

MUST_CHECK Error *call_thread_write_if_full(CallThread *thread);

MUST_CHECK Error *call_thread_begin_region(CallThread *thread, uint32_t function, uint64_t time);
MUST_CHECK Error *call_thread_end_region(CallThread *thread, uint32_t function, uint64_t time);
MUST_CHECK Error *call_thread_switch(CallThread *thread, bool is_out, uint64_t time);

MUST_CHECK Error *call_thread_begin_syscall(CallThread *thread, uint32_t function, uint64_t time,
                                            Bytes values);
MUST_CHECK Error *call_thread_end_syscall(CallThread *thread, uint64_t time, Bytes values);

// For a forked child.
MUST_CHECK Error *call_thread_inherit(CallThread *thread, const CallThread *parent, uint64_t time);

// Ends the open calls in the trace, as the thread ends or the recording pauses.
MUST_CHECK Error *call_thread_interrupt(CallThread *thread, uint64_t time);

// Writes the record in hand, and with it the open calls that have lasted long enough.
MUST_CHECK Error *call_thread_flush(CallThread *thread, uint64_t now);

// At the start of a segment, after a flush.
MUST_CHECK Error *call_thread_restate(CallThread *thread);
