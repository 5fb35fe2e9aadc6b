// What patching needs to know of one instruction. Private to lib/disasm.
#pragma once

#include "base/buffer.h"
#include "object/cfi_row.h"

typedef enum {
    MOVE_PLAIN,
    MOVE_PADDING,
    MOVE_LANDING, // marks where indirect jumps may land, and must stay first
    MOVE_CALL,
    MOVE_BRANCH, // it may also go on
    MOVE_JUMP,
    MOVE_STOP,  // a return or a trap
    MOVE_FIXED, // it works only where it is
} MoveKind;

typedef struct {
    uint8_t size; // 0 if it is no valid instruction
    MoveKind kind;
    uint64_t target;        // of a direct jump or call
    uint64_t slot;          // that an indirect one reads its target from
    uint64_t reference;     // an address that it computes, or indexes from
    bool has_wide_distance; // to its target, in its last four bytes
    int64_t pushed;         // bytes that it adds to the stack; negative for a pop
    bool sets_frame_pointer;
    // If it loads a word from a fixed distance above one of these registers:
    bool reads_by_sp, reads_by_fp;
    int64_t read_distance;
    bool reads_link; // it takes the return address from the register that a call puts it in
} CodeStep;

CodeStep code_step(Bytes code, uint64_t address);

// What a function's instructions so far have left in the registers, where it takes several to form
// an address. It goes by their order alone, and so is only a guess. Zeroed at the function's start.
typedef struct {
    uint64_t pages[32], slots[32];
    bool has_replaced_link, has_frame_pointer;
} CodeTrail;

// The same, for the next instruction along the trail.
CodeStep code_step_along(CodeTrail *trail, Bytes code, uint64_t address);

// Whether the row is that of a function that has just been called.
bool code_is_at_entry(const CfiRow *row);
