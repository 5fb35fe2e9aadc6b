// The code that patched functions run. The usual paths are assembly, for each kind of CPU, and
// change no register. They leave all else to dynamic_calls.c.
#pragma once

#include "abi/calls.h"
#include "runtime/channel.h"

// Returns 0, or an errno value if they cannot work on this machine.
int hooks_prepare(void);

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

// Comes between writing code and running it.
static inline void code_publish(void *code, size_t size)
{
    __builtin___clear_cache(code, (char *)code + size);
}

// The operands of the hooks' assembly.
#define CONSTANT(name, value) [name] "i"(value)
#define IN_CHANNELS(name, member) CONSTANT(name, offsetof(ThreadChannels, member))
#define HOOK_CONSTANTS                                                                    \
    IN_CHANNELS(token, channels[0].token), IN_CHANNELS(ring, channels[0].ring),           \
        IN_CHANNELS(written, channels[0].written), IN_CHANNELS(limit, channels[0].limit), \
        IN_CHANNELS(mask, channels[0].mask), IN_CHANNELS(depth, depth),                   \
        IN_CHANNELS(outermost, outermost), CONSTANT(records, RING_HEAD_SIZE),             \
        CONSTANT(counters, offsetof(RingHead, counters)),                                 \
        CONSTANT(counter_bits, RING_COUNTER_BITS), CONSTANT(hash, COUNTER_HASH),          \
        CONSTANT(floor, offsetof(CallFilter, floor)),                                     \
        CONSTANT(ceiling, offsetof(CallFilter, ceiling)), CONSTANT(tag_at, STUB_TAG_AT),  \
        CONSTANT(place_shift, CALL_PLACE_SHIFT), CONSTANT(enter, CALL_ENTER),             \
        CONSTANT(enter_tail, CALL_ENTER_TAIL), CONSTANT(returned, CALL_RETURN),           \
        CONSTANT(thunk_size, THUNK_SIZE),                                                 \
        CONSTANT(only_unswaps, TAG_KEEPS_RETURN | TAG_IS_SILENT),                         \
        CONSTANT(origin_at, THUNK_ORIGIN_AT)

// clang's assembler cannot nest unwind entries, so that of the function around them is split.
#if defined(__clang__) && defined(__GCC_HAVE_DWARF2_CFI_ASM)
#define OWN_ENTRY(directive) directive
#else
#define OWN_ENTRY(directive) ""
#endif
