// Fits the rings into the memory that the kernel lets this process lock.
//
// Each user has an allowance for all their recorders together (perf_event_mlock_kb for each CPU).
// Beyond it, each process has RLIMIT_MEMLOCK to itself.
#pragma once

#include "base/common.h"

typedef struct {
    uint64_t shared, own; // bytes
    uint64_t page_size;
    uint64_t cpu_count;
} LockLimits;

// For each CPU. Changes (mappings, forks, names) have a ring of their own, so that a flood of
// samples cannot push them out.
typedef struct {
    size_t sample_ring, change_ring;
    uint32_t stack_bytes; // copied with each sample
} RingPlan;

enum { FULL_STACK_BYTES = 65528 };

// Raises this process's soft limit to the hard one.
LockLimits lock_limits_claim(uint64_t cpu_count);

// `rate` is in samples a second on one CPU.
RingPlan ring_plan_first(const LockLimits *limits, uint64_t rate);

// For when other recorders hold part of the allowance. False if nothing smaller is of use.
bool ring_plan_halve(RingPlan *plan, const LockLimits *limits);

// For a recording that is always on: shrinks rings that hold more than a moment of samples.
void ring_plan_spare(RingPlan *plan, const LockLimits *limits, uint64_t rate);
