// The registers that unwinding deals in, by their DWARF numbers: xN is N.
#pragma once

#define ARCHITECTURE_NAME "aarch64"
#define ELF_MACHINE EM_AARCH64

enum {
    REGISTER_X0,
    REGISTER_X8 = 8,
    REGISTER_X19 = 19,
    REGISTER_FP = 29,
    REGISTER_LINK, // where a call leaves its return address
    REGISTER_SP,
    REGISTER_PC,
    REGISTER_COUNT,
};

// Those that a call leaves as they were, besides the stack pointer: x19 to x29.
enum {
    PRESERVED_REGISTER_COUNT = 11,
    PRESERVED_REGISTERS = ((1 << PRESERVED_REGISTER_COUNT) - 1) << REGISTER_X19,
};

// From a frame's top to where it saves a register, which may be at its bottom.
typedef int32_t SavedOffset;
