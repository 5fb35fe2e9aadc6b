// Tells the recorder where a call came from.
//
// A stack is walked here, by rules that the recorder has sent before, and goes into the ring only
// if its hash is not among the ring's known stacks. From a frame with no rule on, the stack's bytes
// are sent instead. The recorder unwinds those, and replies with the rules for next time.
#pragma once

#include "runtime/channel.h"

// Gives the slot that holds the stack. False if the recorder has stalled.
bool stack_send(Message *message, const Caller *caller, uint16_t *slot);

// The same for return addresses that the program gives, leaf first.
uint16_t stack_send_given(Message *message, void *const *frames, size_t count);
