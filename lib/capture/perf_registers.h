// The user registers in a perf sample. Written once for each kind of CPU.
#pragma once

#include "base/cursor.h"
#include "unwind/step.h"

// For perf_event_attr.sample_regs_user.
uint64_t perf_registers_mask(void);
uint64_t perf_registers_pc_mask(void);

void perf_registers_read(Cursor *sample, Registers *registers);

// Each register costs the target time, so at a system call's entry the kernel is asked only for
// those that the call's six arguments do not give.
uint64_t perf_registers_syscall_mask(void);
void perf_registers_read_syscall(Cursor *sample, const uint64_t *arguments, Registers *registers);
