#include "unwind/lost_frame_internal.h"

#include "unwind/bare.h"

enum { WORD = 8, LARGEST_FRAME = 8 << 20 };

Error *lost_frame_function(const Mapping *mapping, uint64_t address, Extent *function)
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

Bytes lost_frame_code(const Mapping *mapping, Extent function)
{
    Bytes code = mapping_code(mapping, function.start);
    return (Bytes){code.data, SMALLER(code.size, function.end - function.start)};
}

static Error *jumps_to(const SpaceProcess *process, uint64_t callee, uint64_t start, bool *jumps)
{
    const Mapping *mapping = space_find_mapping(process, callee);
    Extent function;
    TRY(lost_frame_function(mapping, callee, &function));
    *jumps = function.start == callee && function.end &&
             lost_frame_jumps_to(process, callee, lost_frame_code(mapping, function), start);
    return NULL;
}

Error *lost_frame_judge(const SpaceProcess *process, uint64_t address, uint64_t start,
                        CallKind *kind)
{
    uint64_t callee;
    if (process->detours)
        detours_find(process->detours, &address);
    bool is_call = bare_follows_call(process, address, &callee), leads_there = false;
    *kind = is_call || bare_returns_from_signal(process, address) ? CALL_INDIRECT : CALL_NONE;
    if (!callee)
        return NULL;
    if (callee != start && (callee = lost_frame_skip_stub(process, callee)) != start)
        TRY(jumps_to(process, callee, start, &leads_there));
    *kind = callee == start || leads_there ? CALL_LEADS_THERE : CALL_OTHER;
    return NULL;
}

Error *lost_frame_find(const LostFrame *frame, const StackCopy *stack, Registers *registers,
                       StepResult *result, bool *is_searched)
{
    Extent function;
    *result = STEP_FAILED;
    TRY(lost_frame_function(frame->mapping, frame->address, &function));
    if (!function.end || frame->rule->cfa_offset + frame->rule->return_offset != WORD)
        return NULL;
    uint64_t size = lost_frame_least_size(frame, function.start);
    uint64_t first = registers->values[REGISTER_SP] / ALIGNMENT * ALIGNMENT + size;
    uint64_t own_return = 0; // the first into this function, beyond an indirect call
    bool passed_indirect = false;
    for (uint64_t at = first, address; at - first < LARGEST_FRAME; at += ALIGNMENT) {
        if (!stack_read(stack, at + WORD, &address)) {
            *result = STEP_BEYOND_COPY;
            return NULL;
        }
        address = without_signature(address);
        CallKind kind;
        TRY(lost_frame_judge(frame->process, address, function.start, &kind));
        // A frame holds what earlier calls left there, and any of those may have been indirect.
        if (kind == CALL_LEADS_THERE ||
            (kind == CALL_INDIRECT && at == first &&
             !lost_frame_may_grow(lost_frame_code(frame->mapping, function)))) {
            // If the call that was passed is the true one, this frame is an outer call's.
            if (own_return && own_return + (uint64_t)frame->rule->cfa_offset + size != at)
                return NULL;
            register_set(registers, REGISTER_FP, at);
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

Error *lost_frame_move_to_start(const Mapping *mapping, uint64_t *address)
{
    Extent function;
    TRY(lost_frame_function(mapping, *address, &function));
    if (function.end)
        *address = function.start;
    return NULL;
}
