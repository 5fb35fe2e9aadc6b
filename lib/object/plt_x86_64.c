#include "object/plt.h"

#include "base/cursor.h"

enum { SHORT_STUB = 8, LONG_STUB = 16 };

static bool skip(Cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    if (cursor_left(code) < size || memcmp(code->bytes.data + code->offset, bytes, size) != 0)
        return false;
    code->offset += size;
    return true;
}

uint64_t plt_stub_slot(Bytes bytes, uint64_t address)
{
    Cursor code = cursor_over(bytes);
    skip(&code, "\xf3\x0f\x1e\xfa"); // endbr64
    skip(&code, "\xf2");             // bnd
    if (!skip(&code, "\xff\x25"))    // jmp *slot(%rip)
        return 0;
    int32_t distance = (int32_t)cursor_u32(&code);
    return code.failed ? 0 : address + code.offset + (uint64_t)distance;
}

size_t plt_stub_size(const ElfSection *section, Bytes code)
{
    // A stub that cannot bind lazily is a jump and two bytes of padding.
    bool is_short = code.size >= SHORT_STUB && memcmp(code.data, "\xff\x25", 2) == 0 &&
                    memcmp(code.data + 6, "\x66\x90", 2) == 0;
    return is_short || section->header.sh_entsize == SHORT_STUB ? SHORT_STUB : LONG_STUB;
}

size_t plt_head_size(Bytes code)
{
    return 0;
}

bool relocation_fills_slot(uint64_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}
