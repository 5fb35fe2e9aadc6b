// The code that patched functions run. The usual paths are assembly, for each kind of CPU, and
// change no register. They leave all else to dynamic_calls.c.
#pragma once

#include "abi/calls.h"
#include "runtime/channel.h"

void hook_enter(void), hook_enter_full(void), hook_enter_shallow(void), hook_enter_scoped(void);
void hook_count(void);
void hook_return(void), hook_return_full(void);

// Empty functions, as if patched.
void traced_nothing(void), counted_nothing(void);

// Each puts back its true return address, and goes on to the real function.
void unswapped_dlopen(void), unswapped_dlmopen(void), unswapped_dlsym(void);
extern void (*real_dlopen)(void), (*real_dlmopen)(void), (*real_dlsym)(void);

// Calls outside these stack pointers are passed over. Zero is no floor, and no scope.
typedef struct {
    uint64_t floor, ceiling;
    uint32_t depth;
} CallFilter;

extern PER_THREAD CallFilter call_filter;

// These must leave the vector registers alone, and so call nothing of libc's that may not.
void calls_enter(HookFrame *frame);
void calls_return(HookFrame *frame);
void calls_count(HookFrame *frame);

// Room for the thunks, which the unwind table covers.
extern uint8_t thunk_code[MOST_THUNKS][THUNK_SIZE];

// The thunks by return address: open addressing, with no wrapping and a free entry at the end.
typedef struct {
    _Atomic uint64_t key; // the return address, with the kind of result above it
    _Atomic uint64_t thunk;
} ThunkEntry;

enum { THUNK_TABLE_SIZE = 2 * MOST_THUNKS, THUNK_MOST_PROBES = 256 };
extern ThunkEntry *thunk_table;

// Neighbours in the code are neighbours in the table, where even an unbroken run of calls has room.
static inline size_t thunk_table_index(uint64_t return_address)
{
    return return_address >> 2 & (THUNK_TABLE_SIZE - 1);
}

void thunk_write(uint8_t *code, uint64_t origin, uint8_t result_kind);

#define COUNTER_HASH 0x9e3779b97f4a7c15

static inline uint64_t counter_key(uint64_t return_address, uint32_t tag)
{
    return return_address ^ (uint64_t)tag << 32;
}

static inline size_t counter_index(uint64_t key)
{
    return key * COUNTER_HASH >> (64 - RING_COUNTER_BITS);
}

// Makes `function`, which does nothing, jump to `hook`. False if it is not as expected.
bool divert_empty_function(uint8_t *function, void (*hook)(void));
