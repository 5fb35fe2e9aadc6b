// Seeded random numbers, the same on every machine, so that a failure can be repeated.
#pragma once

#include "base/hash_index.h"

typedef struct {
    uint64_t seed, drawn;
} Random;

static inline uint64_t random_next(Random *random)
{
    random->drawn++;
    return hash_bytes(random, sizeof *random);
}

static inline uint32_t random_below(Random *random, size_t limit)
{
    return (uint32_t)(random_next(random) % limit);
}

#define random_pick(random, array) ((array)[random_below(random, COUNT_OF(array))])
