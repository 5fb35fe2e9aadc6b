// Finds a frame pointer or a link register that is not known, as in a blocked thread, of which the
// kernel tells only the stack pointer and the pc.
#pragma once

#include "space/space.h"
#include "unwind/step.h"

// The frame of a function whose rule needs that register.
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

typedef enum {
    LINK_NOT_FOUND,
    LINK_FOUND,     // the registers are the caller's
    LINK_IN_CALLER, // likewise, but the pc is that of one of its several calls of this function
    LINK_PASSED,    // the caller cannot be named, and the registers are those of its own caller
} LostLink;

// Steps out of a function that has not saved its return address. The rest of the walk must bear
// the result out. It exists only where there is a link register.
MUST_CHECK Error *lost_link_find(const LostFrame *frame, const StackCopy *stack,
                                 Registers *registers, LostLink *found);

// To that of the function, which names it without claiming a line or an inlined call.
MUST_CHECK Error *lost_frame_move_to_start(const Mapping *mapping, uint64_t *address);
