// Sees through the return addresses that call tracing has swapped. See abi/calls.h.
#pragma once

#include "abi/calls.h"
#include "runtime/system.h"

// Empty unless calls are traced.
extern struct ThunkArea {
    uint64_t start, size;
} thunk_area;

static inline bool is_in_thunk(uint64_t address)
{
    return address - thunk_area.start < thunk_area.size;
}

static inline const uint8_t *thunk_around(uint64_t address)
{
    return as_pointer(address & -(uint64_t)THUNK_SIZE);
}

// Any other address is given back.
static inline uint64_t real_return_address(uint64_t address)
{
    return UNLIKELY(is_in_thunk(address))
               ? *(const uint64_t *)(thunk_around(address) + THUNK_ORIGIN_AT)
               : address;
}
