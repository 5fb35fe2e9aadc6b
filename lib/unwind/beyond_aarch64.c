#include "unwind/beyond.h"

#include "unwind/emulation_aarch64.h"

enum { WORD = 8, LONGEST_SEARCH = 1 << 18 };

bool beyond_is_framed(const Rule *rule)
{
    return rule->simple.return_offset != 0;
}

// gcc's tables go by the stack pointer even where there is a frame pointer, so the code must tell.
static bool code_sets_frame_pointer(UnwoundFrame frame)
{
    uint64_t end = frame.address / INSTRUCTION_SIZE * INSTRUCTION_SIZE;
    for (uint64_t at = end - INSTRUCTION_SIZE; end - at < LONGEST_SEARCH; at -= INSTRUCTION_SIZE) {
        Bytes code = mapping_code(frame.mapping, at);
        if (!code.size || instruction_saves_link(instruction_at(code, 0)))
            break;
        if (instruction_sets_frame_pointer(instruction_at(code, 0)))
            return true;
    }
    return false;
}

bool beyond_has_frame_pointer(const Rule *rule, UnwoundFrame frame)
{
    const SimpleRule *simple = &rule->simple;
    if (rule->kind != RULE_SIMPLE || !frame.mapping || !beyond_is_framed(rule) ||
        simple->saved_offsets[saved_index(REGISTER_FP)] + WORD != simple->return_offset)
        return false;
    return rule->hint || simple->cfa_register == REGISTER_FP || code_sets_frame_pointer(frame);
}

// Go's frame record lies one word below the stack pointer.
StepResult beyond_step_frame_pointer(const StackCopy *stack, Registers *registers)
{
    uint64_t frame = registers->values[REGISTER_FP], pc, caller_frame;
    if (frame + WORD < registers->values[REGISTER_SP] || !stack_read(stack, frame, &caller_frame) ||
        !stack_read(stack, frame + WORD, &pc))
        return STEP_BEYOND_COPY;
    registers->values[REGISTER_PC] = pc;
    registers->values[REGISTER_FP] = caller_frame;
    registers->values[REGISTER_SP] = caller_frame + WORD;
    registers->known &= ~REGISTER_BIT(REGISTER_LINK);
    return STEP_CALLER;
}

CgoSlots beyond_cgo_slots(const SpaceProcess *process, const Registers *registers)
{
    uint64_t sp = registers->values[REGISTER_SP];
    return (CgoSlots){sp, sp + WORD, WORD};
}
