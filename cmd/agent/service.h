// The command that the agent runs. It gets the descriptors, the terminal, the process group, the
// limits and the signals that it would have without the agent.
#pragma once

#include <signal.h>
#include <sys/signalfd.h>

#include "cmd/agent/config.h"

typedef struct {
    pid_t pid;
    int channel; // lets it go, and brings a byte if its exec fails
    bool is_held, has_ended;
    bool is_stopped, was_asked_to_stop;
    int status; // as wait gives it
} Service;

// How this process took signals before the supervisor changed that.
typedef struct {
    sigset_t mask;
    struct sigaction on_child;
} InheritedSignals;

// Runs the command in place of this process. It returns only if that fails.
MUST_CHECK Error *service_exec(const AgentConfig *config, int *status);

// Forks, and holds the child before its exec. `settings` are NAME=VALUE, and end in NULL.
MUST_CHECK Error *service_start(Service *service, const AgentConfig *config, char **settings,
                                const InheritedSignals *signals);
void service_release(Service *service);

// Unless it has had that signal too.
void service_pass_signal(Service *service, const struct signalfd_siginfo *signal);

// What waitpid told of it.
void service_see_change(Service *service, int status);

// Whether the command could not be run at all, which may be known before its end is.
bool service_never_ran(const Service *service);

// Ends this process by the signal that ended the service, or else gives the status as a shell does.
int service_pass_end(const Service *service);
