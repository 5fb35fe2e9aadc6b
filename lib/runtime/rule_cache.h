// The unwind rules that the recorder has sent to this process, by address. It takes no lock.
#pragma once

#include "abi/session.h"
#include "runtime/system.h"

enum { RULE_SET_BITS = ADDRESS_BITS - 32, RULE_WAYS = 2 };

// An entry is the address's high bits above the rule, so that one store writes both.
extern _Atomic uint64_t rule_cache[1 << RULE_SET_BITS][RULE_WAYS];

// It changes whenever code may have been replaced. While its low bits are not 0, libraries are
// being unloaded, and no address can be relied on.
extern _Atomic uint32_t rule_generation;
enum { RULE_UNLOADING = 0xfff };

void rule_cache_take_replies(RingHead *ring);

// Around dlclose.
void rule_cache_begin_unloading(void);
void rule_cache_end_unloading(bool has_unloaded);

static inline _Atomic uint64_t *rule_set_of(uint64_t address)
{
    return rule_cache[(address ^ address >> RULE_SET_BITS) & ((1 << RULE_SET_BITS) - 1)];
}

static inline QuickRule rule_cache_find(uint64_t address)
{
    _Atomic uint64_t *set = rule_set_of(address);
    for (int way = 0; way < RULE_WAYS; way++) {
        uint64_t entry = atomic_load_explicit(&set[way], memory_order_relaxed);
        if (LIKELY(entry >> 32 == address >> RULE_SET_BITS))
            return (QuickRule)entry;
    }
    return QUICK_UNKNOWN;
}
