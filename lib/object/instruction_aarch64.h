// The fields of an instruction, and the kinds that depend on their place or leave it.
#pragma once

#include "base/buffer.h"

enum { INSTRUCTION_SIZE = 4, PAGE_SHIFT = 12 };
enum { X16 = 16, FRAME_POINTER = 29, LINK = 30, STACK_POINTER = 31 };

// False if the code ends too soon.
static inline bool instruction_read(Bytes code, uint32_t *word)
{
    if (code.size >= INSTRUCTION_SIZE)
        memcpy(word, code.data, INSTRUCTION_SIZE);
    return code.size >= INSTRUCTION_SIZE;
}

static inline uint32_t bits_of(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1u << count) - 1);
}

static inline uint64_t signed_bits_of(uint32_t word, unsigned lowest, unsigned count)
{
    uint64_t sign = UINT64_C(1) << (count - 1);
    return (bits_of(word, lowest, count) ^ sign) - sign;
}

// The register that most instructions write, or store; and the first that they read.
static inline unsigned destination_of(uint32_t word)
{
    return bits_of(word, 0, 5);
}

static inline unsigned source_of(uint32_t word)
{
    return bits_of(word, 5, 5);
}

// b or bl
static inline bool is_far_branch(uint32_t word)
{
    return (word & 0x7c000000) == 0x14000000;
}

// The width of the distance in b.cond, bc.cond, cbz, cbnz, tbz or tbnz; otherwise 0.
static inline unsigned conditional_width(uint32_t word)
{
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
        return 19;
    return (word & 0x7e000000) == 0x36000000 ? 14 : 0;
}

// br, blr, ret, and their forms that check a signature
static inline bool is_register_branch(uint32_t word)
{
    return (word & 0xfe000000) == 0xd6000000;
}

static inline bool is_return(uint32_t word)
{
    return is_register_branch(word) && bits_of(word, 22, 2);
}

static inline bool is_call(uint32_t word)
{
    return is_far_branch(word) ? word >> 31 : (word & 0xfee00000) == 0xd6200000;
}

// 0 unless it is a direct branch.
static inline uint64_t branch_target(uint32_t word, uint64_t address)
{
    unsigned width = conditional_width(word);
    if (is_far_branch(word))
        return address + signed_bits_of(word, 0, 26) * INSTRUCTION_SIZE;
    return width ? address + signed_bits_of(word, 5, width) * INSTRUCTION_SIZE : 0;
}

static inline bool is_word_load(uint32_t word)
{
    return (word & 0xffc00000) == 0xf9400000; // ldr x, [x, offset]
}

static inline uint64_t load_offset(uint32_t word)
{
    return bits_of(word, 10, 12) * sizeof(uint64_t);
}

static inline bool instruction_sets_frame_pointer(uint32_t word)
{
    return (word & 0xffc003ff) == 0x910003fd; // add x29, sp, number
}

// adr or adrp
static inline bool forms_address(uint32_t word)
{
    return (word & 0x1f000000) == 0x10000000;
}

static inline bool forms_page(uint32_t word)
{
    return forms_address(word) && word >> 31;
}

static inline uint64_t formed_address(uint32_t word, uint64_t address)
{
    uint64_t distance = signed_bits_of(word, 5, 19) << 2 | bits_of(word, 29, 2);
    return forms_page(word) ? ((address >> PAGE_SHIFT) + distance) << PAGE_SHIFT
                            : address + distance;
}
