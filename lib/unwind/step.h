// One step from a frame to its caller. Freestanding: it needs no libc and allocates nothing.
#pragma once

#include "abi/machine.h"
#include "object/cfi_row.h"

typedef struct {
    uint64_t values[REGISTER_COUNT];
    RegisterSet known;
} Registers;

// The top of a thread's stack, as it was when the sample was taken.
typedef struct {
    uint64_t address, size;
    const uint8_t *bytes;
} StackCopy;

typedef enum { RULE_NONE, RULE_SIMPLE, RULE_GENERAL, RULE_OUTERMOST } RuleKind;

// Nearly every row says no more than this: the CFA is a register plus an offset, and the return
// address and some registers are saved near it.
typedef struct {
    int32_t cfa_offset;
    SavedOffset return_offset;                           // 0 while it is still in the link register
    SavedOffset saved_offsets[PRESERVED_REGISTER_COUNT]; // in register order; 0 for not saved
    uint8_t cfa_register;
} SimpleRule;

typedef enum {
    STEP_CALLER,
    STEP_INTERRUPTED, // through a signal frame: the new pc is exact, not a return address
    STEP_OUTERMOST,
    STEP_BEYOND_COPY,
    STEP_FAILED,
} StepResult;

static inline bool stack_read(const StackCopy *stack, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - stack->address;
    if (offset > stack->size || stack->size - offset < sizeof *value)
        return false;
    __builtin_memcpy(value, stack->bytes + offset, sizeof *value);
    return true;
}

static inline bool register_is_known(const Registers *registers, unsigned reg)
{
    return registers->known >> reg & 1;
}

static inline void register_set(Registers *registers, unsigned reg, uint64_t value)
{
    registers->values[reg] = value;
    registers->known |= REGISTER_BIT(reg);
}

// A preserved register's place in SimpleRule.saved_offsets.
static inline unsigned saved_index(unsigned reg)
{
    return (unsigned)__builtin_popcountll(PRESERVED_REGISTERS & (REGISTER_BIT(reg) - 1));
}

// Fills in `rule` if the row is that simple.
RuleKind rule_reduce(const CfiRow *row, SimpleRule *rule);

// Each turns the registers into the caller's.
StepResult step_simple(const SimpleRule *rule, const StackCopy *stack, Registers *registers);
StepResult step_general(const CfiRow *row, const StackCopy *stack, Registers *registers);
