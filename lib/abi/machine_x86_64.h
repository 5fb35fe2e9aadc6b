#pragma once

#include <stdbool.h>
#include <stdint.h>

// The kernel keeps time by the CPU's counter only if that is steady, and alike on all CPUs.
#define COUNTER_CLOCK_SOURCE "tsc"

// Where a call leaves its return address, from the canonical frame address.
enum { RETURN_ADDRESS_OFFSET = -8, LINK_REGISTERS = 0 };

static inline uint64_t without_signature(uint64_t address)
{
    return address;
}

enum { PATCH_SIZE = 5, INSTRUCTION_ALIGNMENT = 1 };

// What a stub has pushed, where a return address is on top of the stack.
enum { STUB_FRAME_SIZE = 8 };

// Keeps the counter from being read before the instructions that precede this are done.
static inline void counter_wait(void)
{
    __asm__ volatile("lfence");
}

static inline uint64_t counter_read(void)
{
    return __builtin_ia32_rdtsc();
}

// A frame's shape, for abi/quick_rule.h: two distances in words.
enum { SHAPE_MOST_FP_WORDS = 0xff, SHAPE_SIZE_SHIFT = 8, SHAPE_MOST_WORDS = (1 << 21) - 1 };

static inline bool shape_pack(int64_t cfa, int64_t return_address, int64_t fp, uint32_t *shape)
{
    *shape = (uint32_t)(fp / 8) | (uint32_t)(cfa / 8) << SHAPE_SIZE_SHIFT;
    return return_address == -RETURN_ADDRESS_OFFSET && cfa >= 0 && cfa % 8 == 0 &&
           cfa / 8 <= SHAPE_MOST_WORDS && fp >= 0 && fp % 8 == 0 && fp / 8 <= SHAPE_MOST_FP_WORDS;
}

static inline uint64_t shape_cfa_distance(uint32_t shape)
{
    return (shape >> SHAPE_SIZE_SHIFT) * sizeof(uint64_t);
}

static inline uint64_t shape_return_distance(uint32_t shape)
{
    return -RETURN_ADDRESS_OFFSET;
}

static inline uint64_t shape_fp_distance(uint32_t shape)
{
    return (shape & SHAPE_MOST_FP_WORDS) * sizeof(uint64_t);
}
