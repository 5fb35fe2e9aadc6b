// The seccomp filter that stops a command only at the chosen system calls.
#pragma once

#include "syscalls/choice.h"

// For the calling process and all its descendants, for good. False sets errno.
bool syscall_filter_install(const SyscallChoice *choice);
