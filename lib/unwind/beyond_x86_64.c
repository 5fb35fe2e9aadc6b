#include "unwind/beyond.h"

#include "base/cursor.h"
#include "object/extents.h"

enum { WORD = 8, LONGEST_WRAPPER = 64, GOROUTINE_STACK_TOP = 8 };

bool beyond_is_framed(const Rule *rule)
{
    return rule->simple.cfa_offset > WORD;
}

bool beyond_has_frame_pointer(const Rule *rule, UnwoundFrame frame)
{
    if (rule->kind != RULE_SIMPLE)
        return false;
    return rule->hint
               ? beyond_is_framed(rule)
               : rule->simple.cfa_register == REGISTER_FP && rule->simple.cfa_offset == 2 * WORD;
}

StepResult beyond_step_frame_pointer(const StackCopy *stack, Registers *registers)
{
    uint64_t frame = registers->values[REGISTER_FP], pc, caller_frame;
    if (frame < registers->values[REGISTER_SP] || !stack_read(stack, frame, &caller_frame) ||
        !stack_read(stack, frame + WORD, &pc))
        return STEP_BEYOND_COPY;
    registers->values[REGISTER_PC] = pc;
    registers->values[REGISTER_FP] = caller_frame;
    registers->values[REGISTER_SP] = frame + (uint64_t)2 * WORD;
    return STEP_CALLER;
}

// Whether the frame is of the function at `entry`, or of one that this jumps straight to.
static Error *is_reached_from(uint64_t entry, UnwoundFrame frame, bool *is_reached)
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
    entry += address - frame.address;
    *is_reached = !function.covered || function.extent.start == entry;
    Bytes code = object_code(object, entry);
    for (size_t at = 0; at < SMALLER(code.size, LONGEST_WRAPPER); at++) {
        Cursor jump = cursor_over((Bytes){code.data + at, code.size - at});
        uint8_t opcode = cursor_u8(&jump);
        int64_t distance = opcode == 0xe9 ? (int32_t)cursor_u32(&jump) : (int8_t)cursor_u8(&jump);
        *is_reached |= (opcode == 0xe9 || opcode == 0xeb) &&
                       entry + at + jump.offset + (uint64_t)distance == function.extent.start;
    }
    return NULL;
}

// Where the goroutine is kept differs between versions of Go, but the code after the call loads it
// back: mov OFFSET(%rsp), %rdi.
static uint64_t goroutine_slot(const SpaceProcess *process, const Registers *registers)
{
    static const char load[] = "\x48\x8b\x7c\x24";
    enum { SOON = 32 };
    uint64_t pc = registers->values[REGISTER_PC];
    const Mapping *mapping = space_find_mapping(process, pc);
    Bytes code = mapping ? mapping_code(mapping, pc) : (Bytes){0};
    const uint8_t *found = code.size > SOON ? memmem(code.data, SOON, load, strlen(load)) : NULL;
    return found ? registers->values[REGISTER_SP] + found[strlen(load)] : 0;
}

// runtime.asmcgocall leaves two words on the thread's stack: how deep the goroutine's stack was,
// and the goroutine.
Error *beyond_rejoin_goroutine(const SpaceProcess *process, const Rule *rule, UnwoundFrame callee,
                               Bytes room, StackCopy *stack, Registers *registers,
                               bool *has_rejoined)
{
    uint64_t *sp = &registers->values[REGISTER_SP], depth, goroutine, top, entry;
    uint64_t slot = goroutine_slot(process, registers);
    *has_rejoined = false;
    bool has_words = stack_read(stack, slot - WORD, &depth) && stack_read(stack, slot, &goroutine);
    if (!has_words || !room.size ||
        proc_read_memory(process->pid, goroutine + GOROUTINE_STACK_TOP, &top, WORD) != WORD)
        return NULL;
    StackCopy live = {top - depth, .bytes = room.data};
    live.size =
        proc_read_memory(process->pid, live.address, (void *)room.data, SMALLER(depth, room.size));
    // Its first argument is the C function.
    if (stack_read(&live, live.address + (uint64_t)rule->simple.cfa_offset, &entry) &&
        space_find_mapping(process, entry))
        TRY(is_reached_from(entry, callee, has_rejoined));
    if (*has_rejoined) {
        *stack = live;
        *sp = live.address;
    }
    return NULL;
}
