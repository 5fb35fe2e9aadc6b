// Where OCaml's native code allocates.
#pragma once

#include <stdint.h>
#include <string.h>

// The call to the collector lies at the end of the function, and has no line of its own. It returns
// to a jump, which leads back to just after the allocation.
static inline const uint8_t *after_allocation(const uint8_t *return_address)
{
    enum { SHORT_JUMP = 0xeb, LONG_JUMP = 0xe9 };
    int32_t distance;
    if (*return_address == SHORT_JUMP)
        return return_address + 2 + (int8_t)return_address[1];
    if (*return_address != LONG_JUMP)
        return return_address;
    memcpy(&distance, return_address + 1, sizeof distance);
    return return_address + 1 + sizeof distance + distance;
}
