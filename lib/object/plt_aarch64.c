#include "object/plt.h"

#include "base/cursor.h"
#include "object/instruction_aarch64.h"

// A long stub has a landing pad, or checks a signature.
enum { SHORT_STUB = 16, LONG_STUB = 24, HEAD = 32 };

static const uint32_t LANDING_PAD = 0xd503245f; // bti c

static uint32_t first_instruction(Cursor *code)
{
    uint32_t word = cursor_u32(code);
    return word == LANDING_PAD ? cursor_u32(code) : word;
}

uint64_t plt_stub_slot(Bytes bytes, uint64_t address)
{
    Cursor code = cursor_over(bytes);
    uint32_t page = first_instruction(&code), load = cursor_u32(&code);
    // adrp x16, slot; ldr x17, [x16, :lo12:slot]
    if (code.failed || !forms_page(page) || destination_of(page) != X16 || !is_word_load(load) ||
        source_of(load) != X16 || destination_of(load) != X16 + 1)
        return 0;
    return formed_address(page, address + code.offset - 2 * sizeof page) + load_offset(load);
}

size_t plt_head_size(Bytes code)
{
    Cursor words = cursor_over(code);
    return first_instruction(&words) == 0xa9bf7bf0 ? HEAD : 0; // stp x16, x30, [sp, -16]!
}

size_t plt_stub_size(const ElfSection *section, Bytes code)
{
    Cursor words = cursor_over(code);
    cursor_bytes(&words, plt_head_size(code));
    for (size_t at = 0; at < SHORT_STUB; at += sizeof(uint32_t))
        if (cursor_u32(&words) == 0xd61f0220) // br x17
            return SHORT_STUB;
    return LONG_STUB;
}

bool relocation_fills_slot(uint64_t type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
}
