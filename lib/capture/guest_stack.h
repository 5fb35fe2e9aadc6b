// Finishes a stack that a runtime has sent, and teaches it the rules that it lacked.
#pragma once

#include "abi/events.h"
#include "capture/lasting_stacks.h"

// `record` is a StackEvent, which lies in `ring`. For a mere question, *stack is left alone.
MUST_CHECK Error *guest_stack_read(Sink *sink, LastingStacks *stacks, TaskMoment task,
                                   RingHead *ring, Bytes record, uint32_t *stack);
