// Turns the kernel's refusals into their causes and remedies.
#pragma once

#include "capture/events.h"
#include "capture/ring_plan.h"

// `code` is perf_event_open's errno. `event` is NULL if even the plainest event was refused.
MUST_CHECK Error *perf_explain_refusal(int code, const EventSpec *event);

#define PERF_MORE_LOCKED_MEMORY "raise 'ulimit -l' to 8192"

MUST_CHECK Error *perf_explain_locked_memory(const LockLimits *limits);

// Fails if the kernel allows no such rate.
MUST_CHECK Error *perf_check_frequency(uint64_t frequency);

// Of events for a whole CPU; `cgroup` may be NULL.
MUST_CHECK Error *perf_explain_wide_refusal(int code, const char *cgroup);
