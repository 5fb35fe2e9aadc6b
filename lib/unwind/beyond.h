// Carries a walk on where the copy of the stack does not reach: onto another stack, or further out.
// Mostly written once for each kind of CPU.
#pragma once

#include "unwind/walk.h"

// The kernel follows the frame pointers as it takes the sample, onto any stack. If that chain
// passes through the frame pointer that the walk has arrived at, this gives the return addresses
// from there on. They are right only as far as each function keeps a frame pointer.
Bytes beyond_chain_from(const SampledStack *sample, uint64_t frame_pointer);

// Whether the frame pointer is that of the frame, which the rule is for.
bool beyond_has_frame_pointer(const Rule *rule, UnwoundFrame frame);

// For a function that may have moved the stack pointer: whether it has a frame of its own, and the
// step through that.
bool beyond_is_framed(const Rule *rule);
StepResult beyond_step_frame_pointer(const StackCopy *stack, Registers *registers);

// Where runtime.asmcgocall keeps things while C runs.
typedef struct {
    uint64_t goroutine, depth; // on the thread's stack
    uint64_t argument;         // its first, from its canonical frame address on the goroutine's
} CgoSlots;

CgoSlots beyond_cgo_slots(const SpaceProcess *process, const Registers *registers);

// Go calls C on the thread's own stack. This finds the calling goroutine's, and reads it from the
// live process into `room` if it still shows a call of the C function `callee`. It then points
// *stack and the stack pointer at the goroutine's side of the call.
MUST_CHECK Error *beyond_rejoin_goroutine(const SpaceProcess *process, const Rule *rule,
                                          UnwoundFrame callee, Bytes room, StackCopy *stack,
                                          Registers *registers, bool *has_rejoined);
