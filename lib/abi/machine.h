// Chooses what the recorder and the runtime know of the CPU.
#pragma once

#if defined(__x86_64__)
#include "abi/machine_x86_64.h"
#elif defined(__aarch64__)
#include "abi/machine_aarch64.h"
#endif
