// Decodes machine code, and stays in step over instructions that capstone does not know.
#pragma once

#include "base/buffer.h"

typedef enum { SYNTAX_ATT, SYNTAX_INTEL } Syntax;

typedef enum { FLOW_PLAIN, FLOW_JUMP, FLOW_CALL } Flow;

typedef struct {
    uint8_t size; // at least 1
    Flow flow;
    uint64_t target; // of a direct jump or call; otherwise 0
    uint64_t slot;   // the fixed address that an indirect one reads its target from; otherwise 0
    bool is_known;   // otherwise the text gives its bytes
    char text[200];
} Instruction;

typedef struct Disassembler Disassembler;

// This loads capstone, which would add milliseconds to the start of every command if it were
// linked.
MUST_CHECK Error *disassembler_open(Syntax syntax, Disassembler **disassembler);

// A scope guard.
void disassembler_release(Disassembler **pointer);

// The instruction at the start of `code`, which is not empty.
void disassemble(Disassembler *disassembler, Bytes code, uint64_t address,
                 Instruction *instruction);
