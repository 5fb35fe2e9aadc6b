// Steps through code that has no unwind table, by its frame pointer or its prologue.
//
// A frame pointer that the function did not set itself belongs to an outer frame, and following it
// would silently skip callers. So a step is taken only where the machine code bears it out.
#pragma once

#include "space/space.h"
#include "unwind/step.h"

// What the code before an address shows. Distances are in bytes, back from the address.
typedef struct {
    uint32_t to_floor;       // its function starts no further back than this
    uint32_t to_frame_setup; // to the end of the instruction that sets the frame pointer
    bool floor_is_start;
    bool has_frame_setup;
} BareCode;

MUST_CHECK Error *bare_survey(Object *object, uint64_t address, BareCode *code);

typedef struct {
    const SpaceProcess *process;
    const Mapping *mapping;
    BareCode code;
    bool is_exact; // the pc is where the thread stood, and no return address
} BareFrame;

// Whether a call instruction ends at `address`. *callee is 0 unless the call is direct.
bool bare_follows_call(const SpaceProcess *process, uint64_t address, uint64_t *callee);

// Whether it is where a signal handler returns to.
bool bare_returns_from_signal(const SpaceProcess *process, uint64_t address);

// Whether the thread has only just come out of clone, where a table still describes its parent.
// It exists only where there is a link register: x86-64 has no table there, and uses bare_step.
bool bare_is_new_thread(const Mapping *mapping, const Registers *registers);

StepResult bare_step(const BareFrame *frame, const StackCopy *stack, Registers *registers);
