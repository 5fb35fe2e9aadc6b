// The registers of the CPU that dprof is built for.
#pragma once

#include <stdint.h>

#if defined __x86_64__
#include "object/registers_x86_64.h"
#elif defined __aarch64__
#include "object/registers_aarch64.h"
#else
#error "dprof supports x86-64 and arm64"
#endif

typedef uint64_t RegisterSet;

#define REGISTER_BIT(reg) ((RegisterSet)1 << (reg))
#define EVERY_REGISTER (REGISTER_BIT(REGISTER_COUNT) - 1)
