#include "capture/perf_registers.h"

#include <asm/perf_regs.h>

// In the order in which the kernel writes them.
static const struct {
    uint8_t perf, dwarf;
} sampled[] = {
    {PERF_REG_X86_AX, REGISTER_AX},   {PERF_REG_X86_BX, REGISTER_BX},
    {PERF_REG_X86_CX, REGISTER_CX},   {PERF_REG_X86_DX, REGISTER_DX},
    {PERF_REG_X86_SI, REGISTER_SI},   {PERF_REG_X86_DI, REGISTER_DI},
    {PERF_REG_X86_BP, REGISTER_FP},   {PERF_REG_X86_SP, REGISTER_SP},
    {PERF_REG_X86_IP, REGISTER_PC},   {PERF_REG_X86_R8, REGISTER_R8},
    {PERF_REG_X86_R9, REGISTER_R9},   {PERF_REG_X86_R10, REGISTER_R10},
    {PERF_REG_X86_R11, REGISTER_R11}, {PERF_REG_X86_R12, REGISTER_R12},
    {PERF_REG_X86_R13, REGISTER_R13}, {PERF_REG_X86_R14, REGISTER_R14},
    {PERF_REG_X86_R15, REGISTER_R15},
};

uint64_t perf_registers_mask(void)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < COUNT_OF(sampled); i++)
        mask |= UINT64_C(1) << sampled[i].perf;
    return mask;
}

uint64_t perf_registers_pc_mask(void)
{
    return UINT64_C(1) << PERF_REG_X86_IP;
}

void perf_registers_read(Cursor *sample, Registers *registers)
{
    for (size_t i = 0; i < COUNT_OF(sampled); i++)
        registers->values[sampled[i].dwarf] = cursor_u64(sample);
    registers->known = (1u << REGISTER_COUNT) - 1;
}
