// The registers of the CPU that dprof is built for.
#pragma once

#if defined __x86_64__
#include "object/registers_x86_64.h"
#else
#error "dprof supports x86-64"
#endif
