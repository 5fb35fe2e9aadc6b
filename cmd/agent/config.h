// All that the command line, the variables and the configuration file ask of the agent.
#pragma once

#include "capture/recorder.h"
#include "cmd/agent/log.h"

// How the agent's own processes run. None of it applies to the service, but for `user`.
typedef struct {
    const char *user; // that the service runs as
    bool has_nice;
    int nice;
    const char *cpu_mask; // in hexadecimal
} ProcessOptions;

typedef struct {
    // The command or the scope, the sampler, the frequency, the heap's interval, wall time and
    // other events. It has no path.
    RecordOptions record;
    // Which profiles are wanted. Either of the last two comes with record.heap_interval.
    bool with_cpu, with_allocations, with_live_heap;
    uint64_t period; // of a window, in ns
    bool is_enabled, shows_config;
    LogOptions log;
    ProcessOptions process;
} AgentConfig;
