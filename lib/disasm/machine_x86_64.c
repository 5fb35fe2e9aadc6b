#include "disasm/machine.h"

#include "base/cursor.h"

const cs_arch MACHINE_ARCH = CS_ARCH_X86;
const cs_mode MACHINE_MODE = CS_MODE_64;

enum { LONGEST_INSTRUCTION = 15 };

// What follows each opcode, sixteen to a line:
//   .  nothing     m  ModRM             p  it is a prefix      x  it is invalid
//   b  imm8        B  ModRM, imm8       w  imm16               e  imm16, imm8
//   z  imm16/32    Z  ModRM, imm16/32   v  imm16/32/64         o  an address
//   j  rel8        r  rel32             t, T  ModRM, and for `test` b or z
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbB...."
                                     "jjjjjjjjjjjjjjjj"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "oooo....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZe.w..bx."
                                     "mmmmxxx.mmmmmmmm"
                                     "jjjjbbbbrrxj...."
                                     "p.pp..tT......mm";

// After 0f.
static const char two_byte_forms[] = "mmmmx.....x.xm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm"
                                     "......x.xxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "rrrrrrrrrrrrrrrr"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmmm...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

typedef enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A, MAP_XOP_IMM8 = 8, MAP_XOP_IMM32 = 10 } Map;

typedef struct {
    Cursor code;
    bool has_66, has_67, has_repeat, has_notrack, is_wide, is_vector;
    Map map;
    uint8_t opcode, modrm;
    bool is_relative; // its memory operand is at `displacement` from its end
    int64_t displacement;
} Decoding;

static void read_prefixes(Decoding *decoding)
{
    while (one_byte_forms[decoding->opcode = cursor_u8(&decoding->code)] == 'p') {
        uint8_t prefix = decoding->opcode;
        decoding->has_66 |= prefix == 0x66;
        decoding->has_67 |= prefix == 0x67;
        decoding->has_repeat |= prefix == 0xf2 || prefix == 0xf3;
        decoding->has_notrack |= prefix == 0x3e;
        decoding->is_wide = (prefix & 0xf8) == 0x48;
    }
}

// Reads on past an escape or a VEX, EVEX or XOP prefix.
static void read_opcode(Decoding *decoding)
{
    Cursor *code = &decoding->code, ahead = *code;
    uint8_t first = decoding->opcode, second = cursor_u8(&ahead);
    decoding->is_vector = first == 0xc4 || first == 0xc5 || first == 0x62 ||
                          (first == 0x8f && (second & 0x1f) >= MAP_XOP_IMM8);
    if (decoding->is_vector) {
        decoding->map = first == 0xc5 ? MAP_0F : second & (first == 0x62 ? 0x07 : 0x1f);
        cursor_bytes(code, first == 0xc5 ? 1 : first == 0x62 ? 3 : 2);
    } else if (first == 0x0f) {
        decoding->map = second == 0x38 ? MAP_0F38 : second == 0x3a ? MAP_0F3A : MAP_0F;
        cursor_bytes(code, decoding->map != MAP_0F);
    } else {
        return;
    }
    decoding->opcode = cursor_u8(code);
}

static char form_of(const Decoding *decoding)
{
    switch (decoding->map) {
    case MAP_ONE_BYTE:
        return decoding->is_vector ? 'x' : one_byte_forms[decoding->opcode];
    case MAP_0F:
        if (decoding->is_vector && decoding->opcode != 0x77)
            return two_byte_forms[decoding->opcode] == 'B' ? 'B' : 'm';
        return two_byte_forms[decoding->opcode];
    case MAP_0F3A:
    case MAP_XOP_IMM8:
        return 'B';
    case MAP_XOP_IMM32:
        return 'Z';
    default:
        return 'm';
    }
}

static unsigned extension(const Decoding *decoding)
{
    return decoding->modrm >> 3 & 7;
}

static void read_modrm(Decoding *decoding)
{
    decoding->modrm = cursor_u8(&decoding->code);
    unsigned mode = decoding->modrm >> 6, base = decoding->modrm & 7;
    decoding->is_relative = mode == 0 && base == 5;
    if (mode != 3 && base == 4)
        base = cursor_u8(&decoding->code) & 7;
    if (mode == 1)
        cursor_u8(&decoding->code);
    else if (mode == 2 || (mode == 0 && base == 5))
        decoding->displacement = (int32_t)cursor_u32(&decoding->code);
}

static size_t immediate_size(const Decoding *decoding, char form)
{
    size_t word = decoding->has_66 && !decoding->is_wide ? 2 : 4;
    bool is_test = extension(decoding) < 2;
    // AMD's extrq and insertq
    if (decoding->map == MAP_0F && !decoding->is_vector && decoding->opcode == 0x78)
        return decoding->has_66 || decoding->has_repeat ? 2 : 0;
    switch (form) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'r':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return decoding->is_wide ? 8 : word;
    case 'o':
        return decoding->has_67 ? 4 : 8;
    case 't':
        return is_test;
    case 'T':
        return is_test ? word : 0;
    default:
        return 0;
    }
}

// With a prefix, the fences and rdseed became incssp, tpause, rdpid and their like; and capstone
// gives ud0 and ud1 no operands.
static bool misleads_capstone(const Decoding *decoding)
{
    if (decoding->map != MAP_0F || decoding->is_vector)
        return false;
    bool is_register_form = decoding->modrm >> 6 == 3;
    if (decoding->opcode == 0xae)
        return is_register_form && extension(decoding) >= 5 &&
               (decoding->has_66 || decoding->has_repeat);
    if (decoding->opcode == 0xc7)
        return is_register_form && decoding->has_repeat;
    return decoding->opcode == 0xb9 || decoding->opcode == 0xff;
}

Quirks machine_measure(Bytes code, uint64_t address, Instruction *instruction)
{
    Decoding decoding = {cursor_over((Bytes){code.data, SMALLER(code.size, LONGEST_INSTRUCTION)})};
    read_prefixes(&decoding);
    read_opcode(&decoding);
    char form = form_of(&decoding);
    if (strchr("mBZtT", form))
        read_modrm(&decoding);
    uint64_t immediate = cursor_fixed(&decoding.code, immediate_size(&decoding, form));
    *instruction = (Instruction){.size = 1};
    if (form == 'x' || decoding.code.failed)
        return (Quirks){.prefix = ""};

    instruction->size = (uint8_t)decoding.code.offset;
    uint64_t end = address + instruction->size;
    bool is_plain_map = decoding.map == MAP_ONE_BYTE;
    bool is_indirect = is_plain_map && decoding.opcode == 0xff &&
                       (extension(&decoding) == 2 || extension(&decoding) == 4);
    bool is_xbegin = is_plain_map && decoding.opcode == 0xc7 && decoding.modrm == 0xf8;
    if (form == 'j' || form == 'r' || is_xbegin) {
        instruction->flow = is_plain_map && decoding.opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP;
        instruction->target =
            end + (uint64_t)(form == 'j' ? (int8_t)immediate : (int32_t)immediate);
    } else if (is_indirect) {
        instruction->flow = extension(&decoding) == 2 ? FLOW_CALL : FLOW_JUMP;
        instruction->slot = decoding.is_relative ? end + (uint64_t)decoding.displacement : 0;
    }
    return (Quirks){true, misleads_capstone(&decoding),
                    is_indirect && decoding.has_notrack ? "notrack " : ""};
}
