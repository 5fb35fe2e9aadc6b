// Where OCaml's native code allocates.
#pragma once

#include <stdint.h>
#include <string.h>

// The call to the collector lies at the end of the function, and has no line of its own. It returns
// to a branch, which leads back to just after the allocation.
static inline const uint8_t *after_allocation(const uint8_t *return_address)
{
    enum { BRANCH = 5, DISTANCE_BITS = 26 };
    uint32_t word;
    memcpy(&word, return_address, sizeof word);
    if (word >> DISTANCE_BITS != BRANCH)
        return return_address;
    return return_address + ((int32_t)(word << (32 - DISTANCE_BITS)) >> (30 - DISTANCE_BITS));
}
