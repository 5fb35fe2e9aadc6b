// The command being recorded: started, held before its exec until the events are open, and then
// left alone. It inherits everything as it would without dprof. Or else a process that was running
// already, and is no child of this one.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    pid_t pid;
    int channel; // to the child, until it has run exec
    int signals; // readable when target_attend has something to do
    int handle;  // a pidfd, if it was attached to; readable likewise
    bool has_ended;
    bool was_killed;     // by a signal
    bool is_interrupted; // a signal has asked to stop recording the attached process
    int status;          // as a shell gives it: 128+N for signal N; only a child's is known
    struct rusage usage;
    bool counts_children;                  // in its times
    uint64_t own_user, own_system;         // as it ended, if not; if attached to, as last seen
    uint64_t earlier_user, earlier_system; // from before it was attached to
} Target;

#define NO_TARGET ((Target){.channel = -1, .signals = -1, .handle = -1})

static inline bool target_is_attached(const Target *target)
{
    return target->handle >= 0;
}

// Forks. From here on this process takes its signals through target->signals, and holds none of
// the descriptors that the target inherited but stderr. `stdout_to_stderr` is for when the trace
// goes to stdout. `settings` are NAME=VALUE for its environment, and end in NULL.
MUST_CHECK Error *target_spawn(Target *target, char **command, char **settings,
                               bool stdout_to_stderr);

// Takes signals and drops descriptors as target_spawn does.
MUST_CHECK Error *target_attach(Target *target, pid_t pid, bool counts_children);

// Lets it exec. If that fails, the error has the errno value.
MUST_CHECK Error *target_release(Target *target, const char *name);

// Notices the target's end, and passes on signals that were sent to this process alone. An
// attached process is sent none.
void target_attend(Target *target);

// Its CPU time so far, in ns. That of an attached process counts from the attaching, and once it
// has ended is what the last call found.
void target_read_times(Target *target, uint64_t *user, uint64_t *system);

void target_wait(Target *target);

// A target that was never released ends without running anything.
void target_free(Target *target);
