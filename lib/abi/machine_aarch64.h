#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNTER_CLOCK_SOURCE "arch_sys_counter"

// A call leaves its return address in a register, and takes no stack.
enum { LINK_REGISTERS = 1 };

// A saved return address may bear a signature in its upper bits.
static inline uint64_t without_signature(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); // xpaclri, which older CPUs pass over
    return link;
}

// A patch is one instruction, so no jump can land inside it.
enum { PATCH_SIZE = 4, INSTRUCTION_ALIGNMENT = 4 };

// What a stub has pushed, where a return address is on top of the stack.
enum { STUB_FRAME_SIZE = 16 };

// Keeps the counter from being read before the instructions that precede this are done.
static inline void counter_wait(void)
{
    __asm__ volatile("isb" : : : "memory");
}

static inline uint64_t counter_read(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

// A frame's shape, for abi/quick_rule.h. gcc saves the return address below the locals and clang
// above them, so its place counts from the nearer end. A saved frame pointer is just beneath it.
enum { SHAPE_SAVES_FP = 1, SHAPE_FROM_TOP = 2, SHAPE_WORDS_SHIFT = 2, SHAPE_SIZE_SHIFT = 11 };
enum { SHAPE_MOST_WORDS = (1 << 9) - 1, SHAPE_MOST_PAIRS = (1 << 18) - 1 };

static inline bool shape_pack(int64_t cfa, int64_t return_address, int64_t fp, uint32_t *shape)
{
    bool is_from_top = return_address / 8 <= SHAPE_MOST_WORDS;
    int64_t words = (is_from_top ? return_address : cfa - return_address) / 8;
    *shape = (fp ? SHAPE_SAVES_FP : 0) | (is_from_top ? SHAPE_FROM_TOP : 0) |
             (uint32_t)words << SHAPE_WORDS_SHIFT | (uint32_t)(cfa / 16) << SHAPE_SIZE_SHIFT;
    return return_address > 0 && return_address <= cfa && return_address % 8 == 0 &&
           words <= SHAPE_MOST_WORDS && cfa % 16 == 0 && cfa / 16 <= SHAPE_MOST_PAIRS &&
           (!fp || fp == return_address + 8);
}

static inline uint64_t shape_cfa_distance(uint32_t shape)
{
    return (uint64_t)(shape >> SHAPE_SIZE_SHIFT) * 16;
}

static inline uint64_t shape_return_distance(uint32_t shape)
{
    uint64_t bytes = (shape >> SHAPE_WORDS_SHIFT & SHAPE_MOST_WORDS) * sizeof(uint64_t);
    return shape & SHAPE_FROM_TOP ? bytes : shape_cfa_distance(shape) - bytes;
}

static inline uint64_t shape_fp_distance(uint32_t shape)
{
    return shape & SHAPE_SAVES_FP ? shape_return_distance(shape) + sizeof(uint64_t) : 0;
}
