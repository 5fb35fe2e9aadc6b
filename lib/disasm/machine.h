// What differs between kinds of CPU. Private to lib/disasm.
#pragma once

#include <capstone/capstone.h>

#include "disasm/disasm.h"

extern const cs_arch MACHINE_ARCH;
extern const cs_mode MACHINE_MODE;

typedef struct {
    bool is_valid;
    bool misleads_capstone; // it would show another instruction
    const char *prefix;     // one that capstone leaves out, with a space; or ""
} Quirks;

// Sets all of the instruction but its text, without capstone.
Quirks machine_measure(Bytes code, uint64_t address, Instruction *instruction);
