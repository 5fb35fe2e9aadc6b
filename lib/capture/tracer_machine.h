// The registers of a thread that ptrace has stopped. Written once for each kind of CPU.
#pragma once

#include "unwind/step.h"

enum { CALL_ARGUMENTS = 6 };

typedef struct {
    Registers registers;
    bool is_foreign; // it runs 32-bit code
    long call;       // the system call that it is entering or leaving; negative for none
    uint64_t arguments[CALL_ARGUMENTS];
    int64_t result;
} ThreadState;

// False if the thread has been killed.
bool thread_state_read(uint32_t tid, ThreadState *state);

void thread_set_result(uint32_t tid, int64_t result);
