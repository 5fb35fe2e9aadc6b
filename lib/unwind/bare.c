#include "unwind/bare_internal.h"

#include "object/extents.h"

enum { WORD = 8, LONGEST_ENTRY_CODE = 128, LARGEST_FRAME = 1 << 20 };

Error *bare_find_floor(Object *object, uint64_t address, BareCode *code)
{
    uint64_t floor;
    *code = (BareCode){0};
    TRY(object_function_floor(object, address, &floor, &code->floor_is_start));
    const ObjectIdentity *identity = object_identity(object);
    for (size_t i = 0; i < identity->range_count; i++)
        if (identity->ranges[i].address <= address)
            floor = LARGER(floor, identity->ranges[i].address);
    code->floor_is_start &= address - floor <= LONGEST_FUNCTION;
    code->to_floor = (uint32_t)SMALLER(address - floor, LONGEST_FUNCTION);
    return NULL;
}

bool bare_is_return_address(const SpaceProcess *process, uint64_t address)
{
    return bare_follows_call(process, address, &(uint64_t){0}) ||
           bare_returns_from_signal(process, address);
}

StepResult bare_try_rule(const BareFrame *frame, const SimpleRule *rule, const StackCopy *stack,
                         Registers *registers)
{
    Registers caller = *registers;
    StepResult result = step_simple(rule, stack, &caller);
    // A frame pointer that leads far away is no frame pointer.
    uint64_t distance = registers->values[rule->cfa_register] - registers->values[REGISTER_SP];
    if (result != STEP_CALLER)
        return distance > LARGEST_FRAME ? STEP_FAILED : result;
    if (!bare_is_return_address(frame->process, caller.values[REGISTER_PC]))
        return STEP_FAILED;
    *registers = caller;
    return STEP_CALLER;
}

StepResult bare_step_frame_pointer(const BareFrame *frame, const StackCopy *stack,
                                   Registers *registers)
{
    SimpleRule rule = {.cfa_register = REGISTER_FP, .cfa_offset = 2 * WORD, .return_offset = -WORD};
    rule.saved_offsets[saved_index(REGISTER_FP)] = -2 * WORD;
    StepResult result = bare_try_rule(frame, &rule, stack, registers);
    // Where the others were saved is unknown.
    registers->known &= ~(RegisterSet)PRESERVED_REGISTERS | REGISTER_BIT(REGISTER_FP);
    return result;
}

bool bare_is_entry_code(const BareFrame *frame, uint64_t floor, uint64_t address)
{
    const Object *object = frame->mapping->image->object;
    uint64_t linked;
    if (!object_address_of(object, mapping_offset(frame->mapping, address), &linked))
        return false;
    uint64_t distance = linked - object_entry(object);
    return distance <= address - floor && distance < LONGEST_ENTRY_CODE;
}
