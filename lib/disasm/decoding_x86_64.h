// Takes one instruction apart. Private to lib/disasm.
#pragma once

#include "base/cursor.h"

enum { REX_BASE = 1, REX_INDEX = 2, REX_REGISTER = 4 };

typedef enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A, MAP_XOP_IMM8 = 8, MAP_XOP_IMM32 = 10 } Map;

typedef struct {
    Cursor code;
    bool has_66, has_67, has_repeat, has_notrack, is_wide, is_vector;
    Map map;
    char form; // as in the tables of decoding_x86_64.c
    uint8_t rex, opcode, modrm, modrm_at;
    int base; // the register that its memory operand adds to, where there is no index; or -1
    uint64_t immediate;
    bool is_relative; // its memory operand is at `displacement` from its end
    int64_t displacement;
} Decoding;

static inline unsigned extension(const Decoding *decoding)
{
    return decoding->modrm >> 3 & 7;
}

static inline bool is_xbegin(const Decoding *decoding)
{
    return decoding->map == MAP_ONE_BYTE && decoding->opcode == 0xc7 && decoding->modrm == 0xf8;
}

static inline bool is_direct_branch(const Decoding *decoding)
{
    return decoding->form == 'j' || decoding->form == 'r' || is_xbegin(decoding);
}

// Of a direct branch that ends at `end`.
static inline uint64_t branch_target(const Decoding *decoding, uint64_t end)
{
    uint64_t distance = decoding->immediate;
    return end + (uint64_t)(decoding->form == 'j' ? (int8_t)distance : (int32_t)distance);
}

// False if it is not valid. Otherwise its size is decoding->code.offset.
bool decoding_read(Bytes code, Decoding *decoding);
