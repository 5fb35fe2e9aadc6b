// The metrics of system calls. The leaf of each of their stacks is the call.
#pragma once

typedef enum { SYSCALL_COUNT, SYSCALL_TIME, SYSCALL_ERRORS, SYSCALL_FIGURES } SyscallFigure;

extern const char *const SYSCALL_METRICS[SYSCALL_FIGURES];
