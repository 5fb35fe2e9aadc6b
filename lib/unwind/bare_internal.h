// What bare_x86_64.c and bare_aarch64.c share.
#pragma once

#include "unwind/bare.h"

enum { LONGEST_FUNCTION = 1 << 18 };

// Fills in the floor, and clears the rest.
MUST_CHECK Error *bare_find_floor(Object *object, uint64_t address, BareCode *code);

// Whether it is where a call or a signal handler returns to.
bool bare_is_return_address(const SpaceProcess *process, uint64_t address);

// Each takes the step only if it leads to a return address.
StepResult bare_try_rule(const BareFrame *frame, const SimpleRule *rule, const StackCopy *stack,
                         Registers *registers);
StepResult bare_step_frame_pointer(const BareFrame *frame, const StackCopy *stack,
                                   Registers *registers);

// Whether the address is in the program's first function, which starts no earlier than `floor`.
bool bare_is_entry_code(const BareFrame *frame, uint64_t floor, uint64_t address);
