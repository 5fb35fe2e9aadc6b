// This machine's numbers for system calls.
#pragma once

#include "base/common.h"

// Every call's number is below this.
enum { SYSCALL_LIMIT = 1024 };

// As ptrace and seccomp tell it.
extern const uint32_t SYSCALL_ARCHITECTURE;

// NULL for a number that is not known.
const char *syscall_name(uint64_t number);
