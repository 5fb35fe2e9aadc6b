// The addresses of the live blocks that were sampled, so that only their frees are sent.
//
// The set is exact and takes no lock: a bitmap over all addresses, whose parts are made when first
// needed. A small table of counts stands before it, and settles nearly every free with one load.
#pragma once

#include <stdatomic.h>

#include "abi/events.h"
#include "runtime/system.h"

enum { SAMPLED_COUNTS = 1 << 16 };

extern _Atomic uint16_t sampled_counts[SAMPLED_COUNTS];

// Has the kernel empty the set in a forked child, whose parent answers for the blocks it inherits.
void sampled_blocks_prepare(void);
void sampled_blocks_forget_all(void);

// False if memory is short.
bool sampled_blocks_add(BlockKind kind, uint64_t address);

// Whether it was there.
bool sampled_blocks_remove(BlockKind kind, uint64_t address);

// Neighbours share a count, so that a program's frees touch few cache lines here.
static inline _Atomic uint16_t *sampled_count_of(uint64_t address)
{
    return &sampled_counts[address >> 10 & (SAMPLED_COUNTS - 1)];
}
