// The stacks that the kernel copies as threads leave the CPU, given the privilege. They show waits
// of any length, and preemptions. Each costs the target a copy, so they are off while it switches
// often.
#pragma once

#include "capture/perf_open.h"
#include "capture/wall_log.h"

// The kernel does not say which call a thread blocked in, so that is learnt from waits that last.
typedef struct {
    uint32_t stack;
    TraceMarker leaf;
} KnownWait;

typedef struct {
    PerfSession *session;
    TABLE(KnownWait) waits;
    bool is_on, has_lost;
    bool has_strays; // some came while they were off, as from a thread that was attached to late
    uint64_t switches, counted_since; // away from the CPU
} SwitchStacks;

void switch_stacks_start(SwitchStacks *stacks, PerfSession *session, uint64_t now);
void switch_stacks_free(SwitchStacks *stacks);

// *stack is in log->stacks, and has no leaf yet; it is 0 if the sample has no user side.
MUST_CHECK Error *switch_stacks_unwind(SwitchStacks *stacks, WallLog *log, const RawSample *sample,
                                       uint32_t *stack);
MUST_CHECK Error *switch_stacks_add_leaf(const SwitchStacks *stacks, WallLog *log, WallState state,
                                         uint32_t *stack);

// Takes the kernel's stack and the one that was read for one wait; either may be 0.
MUST_CHECK Error *switch_stacks_learn(SwitchStacks *stacks, const WallLog *log, uint32_t copied,
                                      uint32_t read);

// Turns them off after a loss or too many switches, and on again after a calm second.
void switch_stacks_regulate(SwitchStacks *stacks, uint64_t now);
