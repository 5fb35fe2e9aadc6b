// Chooses the runtime's code for this CPU.
#pragma once

#include <stdint.h>

// A function that has made a call, as the unwind rules know it.
typedef struct {
    uint64_t pc, sp, fp;
} Caller;

#if defined(__x86_64__)
#include "runtime/machine_x86_64.h"
#endif

// Whoever called the function that this is written in, which must not be inlined.
#define CALLER() ((const Caller[]){caller_of_frame(__builtin_frame_address(0))})
