// Which part of a run is recorded, and how much of that is kept.
#pragma once

#include <stdint.h>

enum { LEAST_TRACE_SIZE = 64 << 10, USUAL_FLIGHT_SIZE = 64 << 20 };

// Zeroed is all of it.
typedef struct {
    uint64_t delay;
    int pause_signal;
    uint64_t most_bytes; // with `last` it bounds what is kept, and otherwise it ends the recording
    uint64_t last;
} MomentOptions;
