#include "unwind/lost_frame_internal.h"

#include "base/cursor.h"

enum { WORD = 8, LONGEST_PROLOGUE = 96 };

// The table tells of the pushes, and the first subtraction from the stack pointer of the rest.
static uint64_t fixed_size(const LostFrame *frame, uint64_t start)
{
    int pushed = 0;
    for (size_t i = 0; i < PRESERVED_REGISTER_COUNT; i++)
        pushed = LARGER(pushed, -frame->rule->saved_offsets[i] - 2 * WORD);
    Bytes code = mapping_code(frame->mapping, start);
    code.size = SMALLER(code.size, SMALLER(frame->address + 1 - start, LONGEST_PROLOGUE));
    for (size_t at = 0; at + 4 <= code.size; at++) {
        Cursor operand = cursor_over((Bytes){code.data + at + 3, code.size - at - 3});
        if (memcmp(code.data + at, "\x48\x83\xec", 3) == 0)
            return (uint64_t)pushed + cursor_u8(&operand);
        if (memcmp(code.data + at, "\x48\x81\xec", 3) == 0)
            return (uint64_t)pushed + cursor_u32(&operand);
        if (memcmp(code.data + at, "\x48\x83\xc4\x80", 4) == 0) // add $-128, %rsp
            return (uint64_t)pushed + 128;
    }
    return (uint64_t)pushed;
}

uint64_t lost_frame_least_size(const LostFrame *frame, uint64_t start)
{
    return (fixed_size(frame, start) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

uint64_t lost_frame_skip_stub(const SpaceProcess *process, uint64_t address)
{
    const Mapping *mapping = space_find_mapping(process, address);
    Bytes code = mapping ? mapping_code(mapping, address) : (Bytes){0};
    size_t at = code.size >= 4 && memcmp(code.data, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += at < code.size && code.data[at] == 0xf2;
    if (at + 6 > code.size || memcmp(code.data + at, "\xff\x25", 2) != 0)
        return address;
    int32_t distance;
    memcpy(&distance, code.data + at + 2, sizeof distance);
    uint64_t target = 0;
    proc_read_memory(process->pid, address + at + 6 + (uint64_t)distance, &target, sizeof target);
    return target;
}

bool lost_frame_jumps_to(const SpaceProcess *process, uint64_t callee, Bytes code, uint64_t start)
{
    bool jumps = false;
    for (size_t at = 0; at < code.size && !jumps; at++) {
        Cursor operand = cursor_over((Bytes){code.data + at + 1, code.size - at - 1});
        if (code.data[at] == 0xeb)
            jumps = callee + at + 2 + (uint64_t)(int8_t)cursor_u8(&operand) == start;
        else if (code.data[at] == 0xe9)
            jumps =
                lost_frame_skip_stub(process, callee + at + 5 +
                                                  (uint64_t)(int32_t)cursor_u32(&operand)) == start;
    }
    return jumps;
}

// Bytes of other instructions may look the same, which only makes the caller more careful.
bool lost_frame_may_grow(Bytes code)
{
    for (size_t at = 0; at + 3 <= code.size; at++) {
        const uint8_t *bytes = code.data + at;
        bool is_to_sp = (bytes[0] & 0xfb) == 0x48 && (bytes[2] & 0xc7) == 0xc4;
        if (is_to_sp &&
            (bytes[1] == 0x29 || bytes[1] == 0x89 || (bytes[1] == 0x83 && bytes[2] == 0xe4)))
            return true;
    }
    return false;
}
