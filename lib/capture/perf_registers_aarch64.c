// The kernel numbers the registers as DWARF does.
#include "capture/perf_registers.h"

enum { SYSCALL_ARGUMENTS = 6 };

static const RegisterSet BESIDE_SYSCALL = PRESERVED_REGISTERS | REGISTER_BIT(REGISTER_LINK) |
                                          REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC);

static void read_some(Cursor *sample, RegisterSet wanted, Registers *registers)
{
    for (RegisterSet left = wanted; left; left &= left - 1)
        registers->values[__builtin_ctzll(left)] = cursor_u64(sample);
    registers->known = wanted;
}

uint64_t perf_registers_mask(void)
{
    return EVERY_REGISTER;
}

uint64_t perf_registers_syscall_mask(void)
{
    return BESIDE_SYSCALL;
}

uint64_t perf_registers_pc_mask(void)
{
    return REGISTER_BIT(REGISTER_PC);
}

void perf_registers_read(Cursor *sample, Registers *registers)
{
    read_some(sample, EVERY_REGISTER, registers);
}

void perf_registers_read_syscall(Cursor *sample, const uint64_t *arguments, Registers *registers)
{
    read_some(sample, BESIDE_SYSCALL, registers);
    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++)
        register_set(registers, REGISTER_X0 + i, arguments[i]);
}
