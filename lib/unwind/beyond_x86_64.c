#include "unwind/beyond.h"

#include "base/cursor.h"

enum { WORD = 8 };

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

CgoSlots beyond_cgo_slots(const SpaceProcess *process, const Registers *registers)
{
    uint64_t slot = goroutine_slot(process, registers);
    return (CgoSlots){slot, slot - WORD};
}
