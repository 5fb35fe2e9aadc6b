#include "unwind/walk.h"

// A frame takes at least a return address; the rest allows for those that take no stack at all.
enum { SMALLEST_FRAME = 8, SPARE_FRAMES = 16 };

void unwinder_free(Unwinder *unwinder)
{
    rules_free(&unwinder->rules);
    vector_free(&unwinder->frames);
}

static StepResult step(const Rule *rule, BareFrame frame, const StackCopy *stack,
                       Registers *registers)
{
    switch (rule->kind) {
    case RULE_SIMPLE:
        return step_simple((const SimpleRule *)&rule->simple, stack, registers);
    case RULE_GENERAL:
        return step_general(rule->general, stack, registers);
    case RULE_OUTERMOST:
        return STEP_OUTERMOST;
    default:
        frame.code = rule->bare;
        return bare_step(&frame, stack, registers);
    }
}

Error *unwinder_walk(Unwinder *unwinder, const SpaceProcess *process, const StackCopy *stack,
                     Registers registers)
{
    size_t most = stack->size / SMALLEST_FRAME + SPARE_FRAMES;
    TRY(vector_reserve(&unwinder->frames, most));
    unwinder->frames.count = 0;
    unwinder->end = WALK_NO_RULE;
    Mapping *mapping = NULL;
    for (bool is_exact = true; unwinder->frames.count < most;) {
        // A call that never returns may be its function's last instruction, so look inside it.
        uint64_t pc = registers.values[REGISTER_PC], address = pc - !is_exact;
        if (!mapping || address < mapping->start || address >= mapping->end)
            mapping = space_find_mapping(process, address);
        if (!mapping && unwinder->frames.count)
            break;
        UnwoundFrame *frame = &unwinder->frames.items[unwinder->frames.count++];
        *frame = (UnwoundFrame){mapping, address};
        if (!mapping)
            break;
        const Rule *rule;
        TRY(rules_find(&unwinder->rules, mapping->image, mapping_offset(mapping, address), &rule));
        StepResult result =
            step(rule, (BareFrame){process, mapping, .is_exact = is_exact}, stack, &registers);
        is_exact = result == STEP_INTERRUPTED;
        if (is_exact)
            frame->address = pc; // nothing called the handler: it returns to a function's start
        if (result == STEP_OUTERMOST || (result == STEP_CALLER && !registers.values[REGISTER_PC]))
            unwinder->end = WALK_WHOLE;
        else if (result == STEP_BEYOND_COPY)
            unwinder->end = WALK_BEYOND_COPY;
        else if (result != STEP_FAILED)
            continue;
        break;
    }
    return NULL;
}
