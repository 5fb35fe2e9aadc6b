// The command being recorded: started, held before its exec until the events are open, and then
// left alone. It inherits everything as it would without dprof. Or else what was running already.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "capture/running.h"
#include "capture/scope.h"
#include "syscalls/choice.h"

// Does what a traced target needs while it is waited for. Gives the time until it must be called
// again, and sets *is_needed to be called even after the target's end.
typedef uint64_t TargetAttendant(void *context, bool *is_needed);

typedef struct {
    pid_t pid;   // the first, if there are several; 0 for a cgroup or the machine
    int channel; // to the child, until it has run exec
    int signals; // readable when target_attend has something to do
    int handle;  // only if it was attached to; readable likewise
    Running running;
    bool is_held;         // though attached to: its parent holds it before its exec
    bool ignores_signals; // none interrupts it
    bool has_ended;
    bool was_killed;     // by a signal
    bool is_interrupted; // a signal has asked to stop recording the attached process
    int status;          // as a shell gives it: 128+N for signal N; only a child's is known
    int kept_signal;     // it is counted, and not passed on
    uint64_t kept_signal_count;
    struct rusage usage;
    bool counts_children;          // in its times
    uint64_t own_user, own_system; // as it ended, if not
    TargetAttendant *attendant;
    void *attendant_context;
} Target;

#define NO_TARGET ((Target){.channel = -1, .signals = -1, .handle = -1})

static inline bool target_is_attached(const Target *target)
{
    return target->handle >= 0;
}

// Forks. From here on this process takes its signals through target->signals, and holds none of
// the descriptors that the target inherited but stderr. `stdout_to_stderr` is for when the trace
// goes to stdout. `settings` are NAME=VALUE for its environment, and end in NULL. With a `filter`,
// it stops for its tracer at those system calls.
MUST_CHECK Error *target_spawn(Target *target, char **command, char **settings,
                               bool stdout_to_stderr, const SyscallChoice *filter);

// Takes signals and drops descriptors as target_spawn does. It ends when all the processes that
// the scope names have, and a wide one never does.
MUST_CHECK Error *target_attach(Target *target, const Scope *scope, bool counts_children);

// Comes after spawning or attaching. 0 is no signal.
MUST_CHECK Error *target_keep_signal(Target *target, int number);

// Lets it exec. If that fails, the error has the errno value.
MUST_CHECK Error *target_release(Target *target, const char *name);
MUST_CHECK Error *target_explain_failed_exec(int code, const char *name);

// Notices the target's end, and passes on signals that were sent to this process alone. An
// attached process is sent none.
void target_attend(Target *target);

// Takes the command's status, if it has ended.
void target_reap(Target *target);

// Its CPU time so far, in ns. That of an attached process counts from the attaching, and once it
// has ended is what the last call found.
void target_read_times(Target *target, uint64_t *user, uint64_t *system);

void target_wait(Target *target);

// A target that was never released ends without running anything.
void target_free(Target *target);
