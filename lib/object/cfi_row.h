// How to find a caller's registers at one address: a row of the unwind table. Freestanding.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "object/registers.h"

// The operations of a stack machine: those of DWARF's that unwind tables use.
typedef enum {
    CFI_CONSTANT, // push the operand
    CFI_REGISTER, // push the register plus the operand
    CFI_CFA,      // push the canonical frame address plus the operand
    CFI_OFFSET,   // add the operand to the top
    CFI_LOAD,
    CFI_DUPLICATE,
    CFI_DROP,
    // These take two values.
    CFI_ADD,
    CFI_SUBTRACT,
    CFI_MULTIPLY,
    CFI_AND,
    CFI_OR,
    CFI_SHIFT_LEFT,
    CFI_SHIFT_RIGHT,
    CFI_AT_LEAST,
    CFI_LESS,
} CfiCode;

typedef struct {
    uint8_t code, reg;
    int32_t operand;
} CfiOp;

typedef enum {
    CFI_UNCHANGED,
    CFI_UNDEFINED, // for the return address: this is the outermost frame
    CFI_SAVED_AT,  // the expression gives where the value is
    CFI_VALUE_OF,  // the expression gives the value
} CfiHow;

typedef struct {
    uint8_t how, first_op, op_count;
} CfiRule;

// What Go's table tells of a function, beyond the row.
typedef enum {
    HINT_NONE,
    HINT_KEEPS_FRAME_POINTER,
    HINT_SWITCHES_STACK, // so the row holds only until it has
    HINT_CALLS_C,        // and switches stacks to do so
} CfiHint;

enum { CFI_MOST_OPS = 64 };

typedef struct {
    bool is_signal_frame; // the caller was interrupted, and made no call
    uint8_t hint;         // a CfiHint
    uint8_t op_count;
    CfiRule cfa, registers[REGISTER_COUNT];
    CfiOp ops[CFI_MOST_OPS];
} CfiRow;
