// The part of a raw profile that is about traced calls.
#pragma once

#include "replay/call_sums.h"

typedef struct {
    uint64_t offset;
    uint32_t kind;   // a TraceFunctionKind
    uint32_t module; // a raw one
    uint64_t name;   // a StringId
} RawFunctionKey;

typedef struct {
    RawFunctionKey key;
    uint32_t raw_frame; // of code; otherwise NO_ID
    uint32_t frame;     // in the profile, once there are names
} RawFunction;

typedef struct {
    uint32_t stack, function; // raw ones
    uint32_t thread;          // in the profile
    uint32_t is_base;         // 0 or 1
} RawCountKey;

typedef struct {
    RawCountKey key;
    uint64_t count;
} RawCount;

typedef struct {
    RawCountKey key;
    uint64_t figures[SYSCALL_FIGURES];
} RawSyscallSum;

typedef struct {
    TABLE(RawSyscallSum) sums;
    // Whatever the time range:
    bool is_recorded;
    TraceSyscalls tracing;
    uint64_t lost, too_deep, without_stack;
} RawSyscalls;

typedef struct {
    TABLE(RawFunction) functions;
    IdVector defined; // the function of each record that defines one
    CallSums sums, base_sums;
    TABLE(RawCount) counts;
    RawSyscalls syscalls;
    bool has_own_functions;     // and not only system calls
    bool has_times, has_counts; // whatever the time range
} RawCalls;

static inline void raw_calls_free(RawCalls *calls)
{
    table_free(&calls->functions);
    vector_free(&calls->defined);
    call_sums_free(&calls->sums);
    call_sums_free(&calls->base_sums);
    table_free(&calls->counts);
    table_free(&calls->syscalls.sums);
}
