// Runs arm64 code as far as it bears on frames: the stack and frame pointers, and the saving and
// restoring of registers. Whatever else an instruction does is passed over.
#pragma once

#include "base/cursor.h"
#include "object/instruction_aarch64.h"
#include "unwind/step.h"

enum { MOST_STORES = 24 };

#define SVC 0xd4000001u

// 0, which is undefined, beyond the end.
static inline uint32_t instruction_at(Bytes code, size_t offset)
{
    Cursor cursor = cursor_over(code);
    cursor_bytes(&cursor, offset);
    return cursor_u32(&cursor);
}

typedef enum {
    FLOW_ON,
    FLOW_CALL,     // *target is 0 unless it is direct
    FLOW_JUMP,     // likewise
    FLOW_MAY_JUMP, // to *target
    FLOW_RETURN,
    FLOW_TRAP,
} Flow;

Flow instruction_flow(uint32_t instruction, uint64_t address, uint64_t *target);

// Whether it stores the link register on the stack.
bool instruction_saves_link(uint32_t instruction);

typedef struct {
    uint64_t address, value;
    uint8_t reg;
    bool is_known;
} EmulatedStore;

typedef struct {
    Registers registers;
    const StackCopy *stack;
    bool is_beyond_copy; // the link register was to be loaded from there
    unsigned store_count;
    EmulatedStore stores[MOST_STORES];
} Emulation;

// Leaves the pc alone.
void emulate(Emulation *emulation, uint32_t instruction);

typedef struct {
    SimpleRule rule;
    bool sets_frame_pointer;
    uint64_t below_frame_pointer; // how much of the frame, as far as that is fixed
} Prologue;

// Reads the one that `code` begins with, up to its first branch. False if it makes no sense.
bool emulate_prologue(Bytes code, Prologue *prologue);

// `code` ends within a function. These give the offset of the last instruction there that saves the
// link register, or -1; and that of the start of the prologue which has it.
ptrdiff_t code_last_link_save(Bytes code);
size_t code_prologue_start(Bytes code, size_t link_save);
