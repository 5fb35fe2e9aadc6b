// The bounds that the supervisor keeps.
#pragma once

#include "cmd/options.h"

typedef struct {
    uint64_t memory_limit, exit_timeout;
} SupervisorOptions;

extern const Option supervisor_options[];
