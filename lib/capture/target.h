// The command being recorded: started, held before its exec until the events are open, and then
// left alone. It inherits everything as it would without dprof.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    pid_t pid;
    int channel; // to the child, until it has run exec
    int signals; // readable when target_attend has something to do
    bool has_ended;
    int status; // as a shell gives it: 128+N for signal N
    struct rusage usage;
    bool counts_children;          // in its times
    uint64_t own_user, own_system; // as it ended, if not
} Target;

// Forks. From here on this process takes its signals through target->signals, and holds none of
// the descriptors that the target inherited but stderr. `stdout_to_stderr` is for when the trace
// goes to stdout. `settings` are NAME=VALUE for its environment, and end in NULL.
MUST_CHECK Error *target_spawn(Target *target, char **command, char **settings,
                               bool stdout_to_stderr);

// Lets it exec. If that fails, the error has the errno value.
MUST_CHECK Error *target_release(Target *target, const char *name);

// Notices the target's end, and passes on signals that were sent to this process alone.
void target_attend(Target *target);

// Its CPU time so far, in ns.
void target_read_times(const Target *target, uint64_t *user, uint64_t *system);

void target_wait(Target *target);

// A target that was never released ends without running anything.
void target_free(Target *target);
