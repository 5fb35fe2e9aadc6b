// The figures of a recording that add up over time, so that a part of it has a share of each.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t elapsed;
    uint64_t samples, lost, truncated, throttled;
    uint64_t calls, lost_switches, lost_changes;
    uint64_t syscalls, lost_syscalls;
    uint64_t user_time, system_time; // the command's, once the recording has ended
} Tally;

Tally tally_since(Tally now, const Tally *earlier);
