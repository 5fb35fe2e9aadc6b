// The registers of a thread that ptrace has stopped. Written once for each kind of CPU.
#pragma once

#include "unwind/step.h"

enum { CALL_ARGUMENTS = 6 };
enum { RESTART_UNLESS_HANDLED = -514 }; // the kernel's ERESTARTNOHAND

static const uint64_t UNKNOWN_ARGUMENT = UINT64_MAX;

typedef struct {
    Registers registers;
    bool is_foreign; // it runs 32-bit code
    long call;       // the system call that it is entering or leaving; negative for none
    uint64_t arguments[CALL_ARGUMENTS];
    int64_t result;
    bool is_before_call;   // it has yet to make it, or to make it again
    bool is_call_inferred; // from the code, since the kernel no longer counts it as in one
} ThreadState;

// False if the thread has been killed.
bool thread_state_read(uint32_t tid, ThreadState *state);

// Gives the call this result. A thread that has yet to make it, by `state`, skips it. At a call's
// exit, `state` is NULL.
void thread_end_call(uint32_t tid, const ThreadState *state, int64_t result);

// At a stop for a signal or an interrupt: has the call made again.
void thread_repeat_call(uint32_t tid, const ThreadState *state);

// Whether the kernel has decided on a call's restart by such a stop. If not, it will still fail a
// repeated call when a handler runs.
extern const bool RESTART_PRECEDES_STOP;
