// Allocations and calls are reported by the runtime, which a running process may or may not carry.
#pragma once

#include "base/error.h"

// Why the heap, or the calls, of this process cannot be recorded from now on, and what to do.
MUST_CHECK Error *late_runtime_explain(uint32_t pid, bool wants_calls);
