// One of the supervisor's helpers: the worker, a delivery, the sender or the listener.
#pragma once

#include <sys/types.h>

#include "cmd/agent/config.h"

// Zeroed but for the name, it is not running and may start at once.
typedef struct {
    const char *name; // for the log, and after "dprof-" for ps
    pid_t pid;
    uint64_t started_at, next_start, pause;
} Child;

static inline bool child_is_due(const Child *child, uint64_t now)
{
    return !child->pid && now >= child->next_start;
}

// Forks, and gives true in the new process. That has a session of its own, out of the terminal's
// reach, and of the supervisor's descriptors only the log and the two named, which may be -1.
// Signals but those of faults are still blocked. If the fork fails, that is logged and the next
// start is put off.
bool child_start(Child *child, const AgentConfig *config, int kept, int also_kept);

void child_signal(const Child *child, int number);

// Whether it ended with status 0. A death by a signal that the supervisor did not send is logged.
bool child_see_end(Child *child, int status, bool was_killed_here);

// The pause doubles while failures follow each other closely.
void child_put_off(Child *child);

// In ns; 0 if that is not known.
uint64_t child_cpu_time(const Child *child);
