// The user of the service, and the priority and CPUs of the agent's own processes.
#pragma once

#include "cmd/options.h"

typedef struct {
    const char *user; // that the service runs as
    bool has_nice;
    int nice;
    const char *cpu_mask; // in hexadecimal
} ProcessOptions;

// For a ProcessOptions.
extern const Option process_options[];

// For the service, between its fork and its exec. After a failure the service must not be run.
MUST_CHECK Error *process_switch_user(const ProcessOptions *options);

// For each of the supervisor's helpers, as it starts. A failure is logged.
void process_step_aside(const ProcessOptions *options);
