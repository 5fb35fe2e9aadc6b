// The user registers in a perf sample. Written once for each kind of CPU.
#pragma once

#include "base/cursor.h"
#include "unwind/step.h"

// For perf_event_attr.sample_regs_user.
uint64_t perf_registers_mask(void);
uint64_t perf_registers_pc_mask(void);

void perf_registers_read(Cursor *sample, Registers *registers);
