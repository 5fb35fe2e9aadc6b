// Holds on to processes that were running already, and are no children of this one.
#pragma once

#include "base/vector.h"

typedef struct {
    uint32_t pid;
    int handle;                            // a pidfd; -1 once it has ended
    bool counts_children;                  // in its times
    uint64_t earlier_user, earlier_system; // from before it was taken
    uint64_t user, system;                 // since then, as last seen
} RunningProcess;

typedef VECTOR(RunningProcess) Running;

// Adds the process, whose end then makes the epoll instance `ends` readable. If it cannot be
// recorded, it is left out, and the error says why and what to do.
MUST_CHECK Error *running_add(Running *running, int ends, uint32_t pid, bool counts_children);
void running_free(Running *running);

// Takes note of ends. False if there never was a process.
bool running_have_all_ended(Running *running);

// Their CPU time since they were added, in ns. For one that has ended, what the last call found.
void running_read_times(Running *running, uint64_t *user, uint64_t *system);

// The same with their live descendants, whose time would otherwise count all at once as they end.
void running_read_family_times(Running *running, uint64_t *user, uint64_t *system);
