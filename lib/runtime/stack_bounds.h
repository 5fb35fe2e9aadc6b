// How much of the stack may be read, found without a lock and without risking a fault.
#pragma once

#include "runtime/system.h"

typedef struct {
    uint64_t end; // everything from the stack pointer up to here is readable
    bool is_top;  // otherwise this is a coroutine's or a handler's stack, whose size is unknown
} StackBounds;

StackBounds stack_bounds_from(uint64_t sp);

// Tries to move the end up to `wanted`.
bool stack_bounds_extend(StackBounds *bounds, uint64_t wanted);

// For reading past the frames. What was taken for the thread's own stack may have included a
// coroutine's below it, and memory between them that has since been unmapped.
uint64_t stack_readable_size(uint64_t sp, uint64_t most);
