// What --syscalls was asked for.
#pragma once

#include "syscalls/choice.h"

typedef enum { SYSCALLS_AUTO, SYSCALLS_BY_TRACEPOINTS, SYSCALLS_BY_PTRACE } SyscallTracer;

typedef struct {
    bool is_on, with_seccomp;
    SyscallTracer tracer;
    uint64_t stack_bytes; // that a tracepoint copies; 0 for the usual
    SyscallChoice choice;
} SyscallOptions;
