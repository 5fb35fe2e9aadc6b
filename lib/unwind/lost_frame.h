// Finds a frame pointer that is not known, as in a blocked thread, of which the kernel tells only
// the stack pointer and the pc.
#pragma once

#include "space/space.h"
#include "unwind/step.h"

// The frame of a function whose rule needs the frame pointer.
typedef struct {
    const SpaceProcess *process;
    const Mapping *mapping;
    const SimpleRule *rule;
    uint64_t address; // within the function
} LostFrame;

// Sets the frame pointer if *result is STEP_CALLER. *is_searched says that the prologue did not
// give it, so that the rest of the walk must bear it out.
MUST_CHECK Error *lost_frame_find(const LostFrame *frame, const StackCopy *stack,
                                  Registers *registers, StepResult *result, bool *is_searched);
