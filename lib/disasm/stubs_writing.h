// What the writers of stubs for each kind of CPU share. Private to lib/disasm.
#pragma once

#include "disasm/stubs.h"

// Adds what had to wait until all functions were known, and pads the code.
MUST_CHECK Error *stubs_end_code(Stubs *stubs, const Extents *moved);

static inline uint32_t here(const Stubs *stubs)
{
    return (uint32_t)buffer_size(&stubs->code);
}

static inline void put_number(Stubs *stubs, uint64_t number)
{
    buffer_put(&stubs->code, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static inline void set_number(Stubs *stubs, uint32_t at, uint64_t number)
{
    if (!stubs->code.failed)
        memcpy(stubs->code.bytes.items + at, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static inline Error *note_place(Stubs *stubs, uint64_t address)
{
    return vector_push(&stubs->places, (StubPlace){here(stubs), address});
}

// It also leaves room for the addresses of the hooks.
static inline void align(Stubs *stubs, uint8_t filler)
{
    enum { ALIGNMENT = 16 };
    while (!stubs->code.failed &&
           (here(stubs) % ALIGNMENT || here(stubs) < HOOK_KINDS * sizeof(uint64_t)))
        buffer_put(&stubs->code, &filler, 1);
}
