#include "unwind/lost_frame.h"

#include "base/cursor.h"
#include "object/extents.h"
#include "unwind/bare.h"

enum { WORD = 8, ALIGNMENT = 16, LONGEST_PROLOGUE = 96, LARGEST_FRAME = 8 << 20 };

// How a return address bears on a function.
typedef enum { CALL_NONE, CALL_OTHER, CALL_INDIRECT, CALL_LEADS_THERE } CallKind;

// In run-time addresses; empty if no table covers the address.
static Error *find_function(const Mapping *mapping, uint64_t address, Extent *function)
{
    *function = (Extent){0};
    Object *object = mapping ? mapping->image->object : NULL;
    uint64_t linked;
    if (!object || !object_address_of(object, mapping_offset(mapping, address), &linked))
        return NULL;
    ExtentMatch match;
    TRY(object_extent_at(object, linked, &match));
    if (match.covered)
        *function =
            (Extent){match.extent.start + address - linked, match.extent.end + address - linked};
    return NULL;
}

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

// Where an entry of the PLT leads, by the live process's slot; otherwise the address itself.
static uint64_t skip_stub(const SpaceProcess *process, uint64_t address)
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

// Whether the function at `callee` ends in a tail call of `start`.
static Error *jumps_to(const SpaceProcess *process, uint64_t callee, uint64_t start, bool *jumps)
{
    const Mapping *mapping = space_find_mapping(process, callee);
    Extent function;
    *jumps = false;
    TRY(find_function(mapping, callee, &function));
    if (function.start != callee || !function.end)
        return NULL;
    Bytes code = mapping_code(mapping, callee);
    code.size = SMALLER(code.size, function.end - callee);
    for (size_t at = 0; at < code.size && !*jumps; at++) {
        Cursor operand = cursor_over((Bytes){code.data + at + 1, code.size - at - 1});
        if (code.data[at] == 0xeb)
            *jumps = callee + at + 2 + (uint64_t)(int8_t)cursor_u8(&operand) == start;
        else if (code.data[at] == 0xe9)
            *jumps = skip_stub(process,
                               callee + at + 5 + (uint64_t)(int32_t)cursor_u32(&operand)) == start;
    }
    return NULL;
}

static Error *judge(const SpaceProcess *process, uint64_t address, uint64_t start, CallKind *kind)
{
    uint64_t callee;
    if (process->detours)
        detours_find(process->detours, &address);
    bool is_call = bare_follows_call(process, address, &callee), leads_there = false;
    *kind = is_call || bare_returns_from_signal(process, address) ? CALL_INDIRECT : CALL_NONE;
    if (!callee)
        return NULL;
    if (callee != start && (callee = skip_stub(process, callee)) != start)
        TRY(jumps_to(process, callee, start, &leads_there));
    *kind = callee == start || leads_there ? CALL_LEADS_THERE : CALL_OTHER;
    return NULL;
}

// Whether the function subtracts a register from the stack pointer, or aligns it. Bytes of other
// instructions may look the same, which only makes the caller more careful.
static bool may_grow(const LostFrame *frame, Extent function)
{
    Bytes code = mapping_code(frame->mapping, function.start);
    code.size = SMALLER(code.size, function.end - function.start);
    for (size_t at = 0; at + 3 <= code.size; at++) {
        const uint8_t *bytes = code.data + at;
        bool is_to_sp = (bytes[0] & 0xfb) == 0x48 && (bytes[2] & 0xc7) == 0xc4;
        if (is_to_sp &&
            (bytes[1] == 0x29 || bytes[1] == 0x89 || (bytes[1] == 0x83 && bytes[2] == 0xe4)))
            return true;
    }
    return false;
}

Error *lost_frame_find(const LostFrame *frame, const StackCopy *stack, Registers *registers,
                       StepResult *result, bool *is_searched)
{
    Extent function;
    *result = STEP_FAILED;
    TRY(find_function(frame->mapping, frame->address, &function));
    if (!function.end || frame->rule->cfa_offset != 2 * WORD)
        return NULL;
    uint64_t size = (fixed_size(frame, function.start) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    uint64_t first = (registers->values[REGISTER_SP] + size) / ALIGNMENT * ALIGNMENT;
    uint64_t own_return = 0; // the first into this function, beyond an indirect call
    bool passed_indirect = false;
    for (uint64_t at = first, address; at - first < LARGEST_FRAME; at += ALIGNMENT) {
        if (!stack_read(stack, at + WORD, &address)) {
            *result = STEP_BEYOND_COPY;
            return NULL;
        }
        CallKind kind;
        TRY(judge(frame->process, address, function.start, &kind));
        // A frame holds what earlier calls left there, and any of those may have been indirect.
        if (kind == CALL_LEADS_THERE ||
            (kind == CALL_INDIRECT && at == first && !may_grow(frame, function))) {
            // If the call that was passed is the true one, this frame is an outer call's.
            if (own_return && own_return + ALIGNMENT + size != at)
                return NULL;
            registers->values[REGISTER_FP] = at;
            registers->known |= 1u << REGISTER_FP;
            *is_searched = at != first;
            *result = STEP_CALLER;
            return NULL;
        }
        passed_indirect |= kind == CALL_INDIRECT;
        if (passed_indirect && kind != CALL_NONE && !own_return && address > function.start &&
            address <= function.end)
            own_return = at;
    }
    return NULL;
}
