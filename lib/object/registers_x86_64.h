// The registers that unwinding deals in, by their DWARF numbers.
#pragma once

#define ARCHITECTURE_NAME "x86_64"
#define ELF_MACHINE EM_X86_64

enum {
    REGISTER_AX,
    REGISTER_DX,
    REGISTER_CX,
    REGISTER_BX,
    REGISTER_SI,
    REGISTER_DI,
    REGISTER_FP, // rbp
    REGISTER_SP,
    REGISTER_R8,
    REGISTER_R9,
    REGISTER_R10,
    REGISTER_R11,
    REGISTER_R12,
    REGISTER_R13,
    REGISTER_R14,
    REGISTER_R15,
    REGISTER_PC, // the column of the return address
    REGISTER_COUNT,
};

// Those that a call leaves as they were, besides the stack pointer.
enum {
    PRESERVED_REGISTERS = 1 << REGISTER_BX | 1 << REGISTER_FP | 1 << REGISTER_R12 |
                          1 << REGISTER_R13 | 1 << REGISTER_R14 | 1 << REGISTER_R15,
    PRESERVED_REGISTER_COUNT = 6,
};

// A call leaves its return address on the stack.
enum { REGISTER_LINK = REGISTER_PC };

// From a frame's top to where it saves a register.
typedef int16_t SavedOffset;
