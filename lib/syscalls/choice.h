// A set of system calls, chosen by name or class.
#pragma once

#include "base/error.h"
#include "syscalls/machine.h"

// Zeroed holds all of them.
typedef struct {
    bool is_partial;
    bool has[SYSCALL_LIMIT];
} SyscallChoice;

MUST_CHECK Error *syscall_choice_add(SyscallChoice *choice, const char *name);

static inline bool syscall_is_chosen(const SyscallChoice *choice, uint64_t number)
{
    return !choice->is_partial || (number < SYSCALL_LIMIT && choice->has[number]);
}
