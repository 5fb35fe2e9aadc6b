#include "unwind/step.h"

enum { MOST_OPERANDS = 16 };
static const RegisterSet ALWAYS_KNOWN = REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC);

static const CfiOp *only_op(const CfiRow *row, CfiRule rule, CfiHow how, CfiCode code)
{
    const CfiOp *op = &row->ops[rule.first_op];
    return rule.how == how && rule.op_count == 1 && op->code == code ? op : 0;
}

static bool reduce_saved(const CfiRow *row, unsigned reg, SavedOffset *offset)
{
    const CfiOp *op = only_op(row, row->registers[reg], CFI_SAVED_AT, CFI_CFA);
    *offset = (SavedOffset)(op ? op->operand : 0);
    return op && op->operand && op->operand == *offset;
}

static bool reduce_return(const CfiRow *row, SavedOffset *offset)
{
    const CfiOp *op = only_op(row, row->registers[REGISTER_PC], CFI_VALUE_OF, CFI_REGISTER);
    return reduce_saved(row, REGISTER_PC, offset) ||
           (LINK_REGISTERS && op && op->reg == REGISTER_LINK && !op->operand);
}

RuleKind rule_reduce(const CfiRow *row, SimpleRule *rule)
{
    if (row->registers[REGISTER_PC].how == CFI_UNDEFINED)
        return RULE_OUTERMOST;
    const CfiOp *cfa = only_op(row, row->cfa, CFI_VALUE_OF, CFI_REGISTER);
    const CfiOp *sp = only_op(row, row->registers[REGISTER_SP], CFI_VALUE_OF, CFI_CFA);
    if (!cfa || !sp || sp->operand || row->is_signal_frame ||
        !reduce_return(row, &rule->return_offset))
        return RULE_GENERAL;
    rule->cfa_register = cfa->reg;
    rule->cfa_offset = cfa->operand;
    SavedOffset *offset = rule->saved_offsets;
    for (unsigned left = PRESERVED_REGISTERS; left; left &= left - 1) {
        unsigned reg = (unsigned)__builtin_ctz(left);
        if (!reduce_saved(row, reg, offset++) && row->registers[reg].how != CFI_UNCHANGED)
            return RULE_GENERAL;
    }
    return RULE_SIMPLE;
}

static void restore(const StackCopy *stack, uint64_t address, unsigned reg, Registers *registers)
{
    // An epilogue has popped a slot below the stack pointer, though tables go on naming it: the
    // register holds the value again.
    if (stack_read(stack, address, &registers->values[reg]))
        registers->known |= REGISTER_BIT(reg);
    else if (address >= stack->address)
        registers->known &= ~REGISTER_BIT(reg);
}

StepResult step_simple(const SimpleRule *rule, const StackCopy *stack, Registers *registers)
{
    if (!register_is_known(registers, rule->cfa_register))
        return STEP_FAILED;
    uint64_t cfa = registers->values[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    uint64_t sp = registers->values[REGISTER_SP], pc = registers->values[REGISTER_LINK];
    bool is_in_link = LINK_REGISTERS && !rule->return_offset;
    if (is_in_link ? cfa < sp || !register_is_known(registers, REGISTER_LINK) : cfa <= sp)
        return STEP_FAILED;
    if (!is_in_link && !stack_read(stack, cfa + (uint64_t)rule->return_offset, &pc))
        return STEP_BEYOND_COPY;
    registers->values[REGISTER_PC] = without_signature(pc);
    const SavedOffset *offset = rule->saved_offsets;
    for (unsigned left = PRESERVED_REGISTERS; left; left &= left - 1, offset++)
        if (*offset)
            restore(stack, cfa + (uint64_t)*offset, (unsigned)__builtin_ctz(left), registers);
    registers->values[REGISTER_SP] = cfa;
    registers->known = (registers->known & PRESERVED_REGISTERS) | ALWAYS_KNOWN;
    return STEP_CALLER;
}

typedef struct {
    const CfiRow *row;
    const StackCopy *stack;
    const Registers *registers;
    uint64_t cfa;
    bool beyond_copy;
} Machine;

static uint64_t combine(CfiCode code, uint64_t a, uint64_t b)
{
    switch (code) {
    case CFI_ADD:
        return a + b;
    case CFI_SUBTRACT:
        return a - b;
    case CFI_MULTIPLY:
        return a * b;
    case CFI_AND:
        return a & b;
    case CFI_OR:
        return a | b;
    case CFI_SHIFT_LEFT:
        return b < 64 ? a << b : 0;
    case CFI_SHIFT_RIGHT:
        return b < 64 ? a >> b : 0;
    case CFI_AT_LEAST:
        return (int64_t)a >= (int64_t)b;
    default:
        return (int64_t)a < (int64_t)b;
    }
}

static bool evaluate(Machine *machine, CfiRule rule, uint64_t *result)
{
    uint64_t operands[MOST_OPERANDS + 1] = {0}, *top = operands; // operands[0] is never a value
    for (unsigned i = 0; i < rule.op_count; i++) {
        CfiOp op = machine->row->ops[rule.first_op + i];
        uint64_t operand = (uint64_t)op.operand;
        long needed = op.code >= CFI_ADD ? 2 : op.code >= CFI_OFFSET;
        if (top - operands < needed || top - operands == MOST_OPERANDS)
            return false;
        switch (op.code) {
        case CFI_CONSTANT:
            *++top = operand;
            break;
        case CFI_REGISTER:
            if (!register_is_known(machine->registers, op.reg))
                return false;
            *++top = machine->registers->values[op.reg] + operand;
            break;
        case CFI_CFA:
            *++top = machine->cfa + operand;
            break;
        case CFI_OFFSET:
            *top += operand;
            break;
        case CFI_LOAD:
            if (stack_read(machine->stack, *top, top))
                break;
            machine->beyond_copy |= *top >= machine->stack->address;
            return false;
        case CFI_DUPLICATE:
            top[1] = top[0];
            top++;
            break;
        case CFI_DROP:
            top--;
            break;
        default:
            top--;
            *top = combine(op.code, top[0], top[1]);
        }
    }
    *result = *top;
    return top > operands;
}

static void recover(Machine *machine, unsigned reg, Registers *caller)
{
    CfiRule rule = machine->row->registers[reg];
    uint64_t value;
    if (rule.how == CFI_UNCHANGED)
        return;
    if (rule.how == CFI_UNDEFINED || !evaluate(machine, rule, &value)) {
        caller->known &= ~REGISTER_BIT(reg);
    } else if (rule.how == CFI_VALUE_OF) {
        register_set(caller, reg, value);
    } else {
        if (reg == REGISTER_PC)
            caller->known &= ~REGISTER_BIT(reg);
        restore(machine->stack, value, reg, caller);
        machine->beyond_copy |= !register_is_known(caller, reg) && value >= machine->stack->address;
    }
}

StepResult step_general(const CfiRow *row, const StackCopy *stack, Registers *registers)
{
    Machine machine = {row, stack, registers};
    if (!evaluate(&machine, row->cfa, &machine.cfa))
        return machine.beyond_copy ? STEP_BEYOND_COPY : STEP_FAILED;
    Registers caller = *registers;
    register_set(&caller, REGISTER_SP, machine.cfa);
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++)
        recover(&machine, reg, &caller);
    if ((caller.known & ALWAYS_KNOWN) != ALWAYS_KNOWN)
        return machine.beyond_copy ? STEP_BEYOND_COPY : STEP_FAILED;
    caller.values[REGISTER_PC] = without_signature(caller.values[REGISTER_PC]);
    if (caller.values[REGISTER_PC] == registers->values[REGISTER_PC] &&
        caller.values[REGISTER_SP] == registers->values[REGISTER_SP])
        return STEP_FAILED;
    *registers = caller;
    return row->is_signal_frame ? STEP_INTERRUPTED : STEP_CALLER;
}
