// Chooses the runtime's code for this CPU.
#pragma once

#include "abi/machine.h"

// A function that has made a call, as the unwind rules know it.
typedef struct {
    uint64_t pc, sp, fp;
    uint64_t link[LINK_REGISTERS]; // only for one that a signal has interrupted
} Caller;

#if defined(__x86_64__)
#include "runtime/machine_x86_64.h"
#elif defined(__aarch64__)
#include "runtime/machine_aarch64.h"
#endif

// Whoever called the function that this is written in, which must not be inlined.
#define CALLER() ((const Caller[]){CALLER_OF_THIS_FRAME()})
