#pragma once

#include <stdint.h>

// The kernel keeps time by the CPU's counter only if that is steady, and alike on all CPUs.
#define COUNTER_CLOCK_SOURCE "tsc"

// Where a call leaves its return address, from the canonical frame address.
enum { RETURN_ADDRESS_OFFSET = -8 };

// Keeps the counter from being read before the instructions that precede this are done.
static inline void counter_wait(void)
{
    __asm__ volatile("lfence");
}

static inline uint64_t counter_read(void)
{
    return __builtin_ia32_rdtsc();
}
