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

static const uint8_t syscall_arguments[] = {REGISTER_DI,  REGISTER_SI, REGISTER_DX,
                                            REGISTER_R10, REGISTER_R8, REGISTER_R9};
enum {
    // The others hold a system call's arguments, or have been overwritten on the way in.
    BESIDE_SYSCALL = 1u << REGISTER_BX | 1u << REGISTER_FP | 1u << REGISTER_SP | 1u << REGISTER_PC |
                     1u << REGISTER_R12 | 1u << REGISTER_R13 | 1u << REGISTER_R14 |
                     1u << REGISTER_R15,
};

static uint64_t mask_of(RegisterSet wanted)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < COUNT_OF(sampled); i++)
        mask |= (uint64_t)(wanted >> sampled[i].dwarf & 1) << sampled[i].perf;
    return mask;
}

static void read_some(Cursor *sample, RegisterSet wanted, Registers *registers)
{
    for (size_t i = 0; i < COUNT_OF(sampled); i++)
        if (wanted >> sampled[i].dwarf & 1)
            registers->values[sampled[i].dwarf] = cursor_u64(sample);
    registers->known = wanted;
}

uint64_t perf_registers_mask(void)
{
    return mask_of(EVERY_REGISTER);
}

uint64_t perf_registers_syscall_mask(void)
{
    return mask_of(BESIDE_SYSCALL);
}

uint64_t perf_registers_pc_mask(void)
{
    return UINT64_C(1) << PERF_REG_X86_IP;
}

void perf_registers_read(Cursor *sample, Registers *registers)
{
    read_some(sample, EVERY_REGISTER, registers);
}

void perf_registers_read_syscall(Cursor *sample, const uint64_t *arguments, Registers *registers)
{
    read_some(sample, BESIDE_SYSCALL, registers);
    for (size_t i = 0; i < COUNT_OF(syscall_arguments); i++)
        register_set(registers, syscall_arguments[i], arguments[i]);
}
