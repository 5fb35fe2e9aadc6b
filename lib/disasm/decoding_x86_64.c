#include "disasm/decoding_x86_64.h"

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

static void read_prefixes(Decoding *decoding)
{
    while (one_byte_forms[decoding->opcode = cursor_u8(&decoding->code)] == 'p') {
        uint8_t prefix = decoding->opcode;
        decoding->has_66 |= prefix == 0x66;
        decoding->has_67 |= prefix == 0x67;
        decoding->has_repeat |= prefix == 0xf2 || prefix == 0xf3;
        decoding->has_notrack |= prefix == 0x3e;
        decoding->rex = (prefix & 0xf0) == 0x40 ? prefix : 0;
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

static void read_modrm(Decoding *decoding)
{
    enum { HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
    decoding->modrm_at = (uint8_t)decoding->code.offset;
    decoding->modrm = cursor_u8(&decoding->code);
    unsigned mode = decoding->modrm >> 6, base = decoding->modrm & 7;
    decoding->is_relative = mode == 0 && base == NO_BASE;
    bool has_index = false;
    if (mode != 3 && base == HAS_SIB) {
        uint8_t sib = cursor_u8(&decoding->code);
        base = sib & 7;
        has_index = (sib >> 3 & 7) != NO_INDEX || (decoding->rex & REX_INDEX);
    }
    if (mode == 1)
        decoding->displacement = (int8_t)cursor_u8(&decoding->code); // NOLINT: it is a number
    else if (mode == 2 || (mode == 0 && base == NO_BASE))
        decoding->displacement = (int32_t)cursor_u32(&decoding->code);
    if (mode != 3 && !has_index && !(mode == 0 && base == NO_BASE))
        decoding->base = (int)base + (decoding->rex & REX_BASE ? 8 : 0);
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

bool decoding_read(Bytes code, Decoding *decoding)
{
    *decoding = (Decoding){cursor_over((Bytes){code.data, SMALLER(code.size, LONGEST_INSTRUCTION)}),
                           .base = -1};
    read_prefixes(decoding);
    read_opcode(decoding);
    char form = decoding->form = form_of(decoding);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        read_modrm(decoding);
    decoding->immediate = cursor_fixed(&decoding->code, immediate_size(decoding, form));
    return form != 'x' && !decoding->code.failed;
}
