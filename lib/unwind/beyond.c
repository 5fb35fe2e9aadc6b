#include "unwind/beyond.h"

#include "base/cursor.h"
#include "unwind/lost_frame_internal.h"

enum { WORD = 8, LONGEST_WRAPPER = 64, GOROUTINE_STACK_TOP = 8 };

Bytes beyond_chain_from(const SampledStack *sample, uint64_t frame_pointer)
{
    // Go on arm64 keeps its frame record below the stack pointer, where the copy cannot vouch for
    // it.
    if (LINK_REGISTERS && frame_pointer + WORD == sample->copy.address)
        return (Bytes){0};
    Cursor chain = cursor_over(sample->chain);
    cursor_u64(&chain); // where the thread stood
    for (uint64_t at = sample->registers.values[REGISTER_FP], address; at != frame_pointer;)
        if (!stack_read(&sample->copy, at + WORD, &address) ||
            without_signature(address) != cursor_u64(&chain) || chain.failed ||
            !stack_read(&sample->copy, at, &at))
            return (Bytes){0};
    return cursor_bytes(&chain, cursor_left(&chain));
}

// Whether the frame is of the function at `entry`, or of one that this jumps straight to.
static Error *is_reached_from(const SpaceProcess *process, uint64_t entry, UnwoundFrame frame,
                              bool *is_reached)
{
    Object *object = frame.mapping ? frame.mapping->image->object : NULL;
    uint64_t address;
    // Through a stub into another library, there is nothing to compare.
    *is_reached = !object || entry < frame.mapping->start || entry >= frame.mapping->end;
    if (*is_reached ||
        !object_address_of(object, mapping_offset(frame.mapping, frame.address), &address))
        return NULL;
    ExtentMatch function;
    TRY(object_extent_at(object, address, &function));
    uint64_t start = function.extent.start + frame.address - address;
    Bytes code = mapping_code(frame.mapping, entry);
    code.size = SMALLER(code.size, LONGEST_WRAPPER);
    *is_reached =
        !function.covered || start == entry || lost_frame_jumps_to(process, entry, code, start);
    return NULL;
}

// runtime.asmcgocall leaves two words on the thread's stack: how deep the goroutine's stack was,
// and the goroutine.
Error *beyond_rejoin_goroutine(const SpaceProcess *process, const Rule *rule, UnwoundFrame callee,
                               Bytes room, StackCopy *stack, Registers *registers,
                               bool *has_rejoined)
{
    uint64_t *sp = &registers->values[REGISTER_SP], depth, goroutine, top, entry;
    CgoSlots slots = beyond_cgo_slots(process, registers);
    *has_rejoined = false;
    bool has_words =
        stack_read(stack, slots.depth, &depth) && stack_read(stack, slots.goroutine, &goroutine);
    if (!has_words || !room.size ||
        proc_read_memory(process->pid, goroutine + GOROUTINE_STACK_TOP, &top, WORD) != WORD)
        return NULL;
    StackCopy live = {top - depth, .bytes = room.data};
    live.size =
        proc_read_memory(process->pid, live.address, (void *)room.data, SMALLER(depth, room.size));
    // Its first argument is the C function.
    if (stack_read(&live, live.address + (uint64_t)rule->simple.cfa_offset + slots.argument,
                   &entry) &&
        space_find_mapping(process, entry))
        TRY(is_reached_from(process, entry, callee, has_rejoined));
    if (*has_rejoined) {
        *stack = live;
        *sp = live.address;
    }
    return NULL;
}
