// This machine's numbers for system calls.
#pragma once

#include "base/common.h"

// Every call's number is below this.
enum { SYSCALL_LIMIT = 1024 };

// As ptrace and seccomp tell it.
extern const uint32_t SYSCALL_ARCHITECTURE;

// NULL for a number that is not known.
const char *syscall_name(uint64_t number);
// The same, for the older numbers, which differ between machines.
const char *syscall_own_name(uint64_t number);

// Four of open's flags differ too. A trace has them as the kernel's generic header numbers them.
enum { PORTABLE_O_DIRECT = 040000, PORTABLE_O_LARGEFILE = 0100000 };
enum { PORTABLE_O_DIRECTORY = 0200000, PORTABLE_O_NOFOLLOW = 0400000 };
enum { PORTABLE_O_TMPFILE = 020000000 | PORTABLE_O_DIRECTORY };
uint32_t syscall_portable_open_flags(uint32_t flags);
