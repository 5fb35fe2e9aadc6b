#include "cmd/agent/service.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/target.h"
#include "cmd/agent/process.h"
#include "cmd/command.h"
#include "cmd/output.h"

enum { STATUS_SIGNALLED = 128 };

Error *service_exec(const AgentConfig *config, int *status)
{
    char **command = config->record.command;
    *status = STATUS_OWN_FAILURE;
    TRY(process_switch_user(&config->process));
    execvp(command[0], command);
    *status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    return target_explain_failed_exec(errno, command[0]);
}

// A service manager names the process that its sockets and its watchdog are meant for.
static void take_over_variables(pid_t agent)
{
    static const char *const names[] = {"LISTEN_PID", "WATCHDOG_PID", "SYSTEMD_EXEC_PID"};
    char own[16];
    snprintf(own, sizeof own, "%d", getpid());
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && strtol(value, NULL, 10) == agent)
            setenv(names[i], own, true);
    }
}

static _Noreturn void become_service(const AgentConfig *config, int channel, char **settings,
                                     const InheritedSignals *signals)
{
    pid_t agent = getppid();
    prctl(PR_SET_PTRACER, agent); // Yama then admits the worker, which is only a sibling
    sigaction(SIGCHLD, &signals->on_child, NULL);
    sigprocmask(SIG_SETMASK, &signals->mask, NULL);
    char go = 0;
    send(channel, &go, 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
        _exit(EXIT_FAILURE);
    while (*settings)
        putenv(*settings++);
    take_over_variables(agent);
    int status;
    output_error(service_exec(config, &status));
    send(channel, &go, 1, MSG_NOSIGNAL);
    _exit(status);
}

Error *service_start(Service *service, const AgentConfig *config, char **settings,
                     const InheritedSignals *signals)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(errno, "cannot start the service's process");
    pid_t pid = fork();
    int code = errno;
    close(ends[pid != 0]);
    if (pid == 0)
        become_service(config, ends[1], settings, signals);
    *service = (Service){pid, ends[0], .is_held = true};
    if (pid < 0)
        return error_from_errno(code, "cannot start the service's process");
    TEMP_FAILURE_RETRY(recv(service->channel, &(char){0}, 1, 0));
    return NULL;
}

void service_release(Service *service)
{
    if (service->is_held)
        send(service->channel, "", 1, MSG_NOSIGNAL);
    service->is_held = false;
}

// With its default action, and although it is blocked.
static void take_signal(int number)
{
    sigset_t one, before;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static bool is_for_job_control(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// A shell sees only this process. But one that stopped with a service which somebody stops and
// continues by its id would never be woken.
static void follow_stop(Service *service)
{
    if (!service->is_stopped)
        return;
    int number = WSTOPSIG(service->status);
    AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (!service->was_asked_to_stop && !(is_for_job_control(number) && terminal >= 0))
        return;
    service->is_stopped = service->was_asked_to_stop = false;
    take_signal(is_for_job_control(number) ? number : SIGTSTP);
}

// The terminal signals the whole group; but it tells only the session's leader of a hang-up.
static bool came_from_terminal(const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    return signal->ssi_code == SI_KERNEL &&
           (number == SIGINT || number == SIGQUIT || number == SIGWINCH ||
            is_for_job_control(number) ||
            ((number == SIGHUP || number == SIGCONT) && getsid(0) != getpid()));
}

void service_pass_signal(Service *service, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    pid_t sender = signal->ssi_code <= 0 ? (pid_t)signal->ssi_pid : 0;
    if (service->has_ended || sender == getpid())
        return;
    bool has_it = sender == service->pid ||
                  (came_from_terminal(signal) && getpgid(service->pid) == getpgrp());
    if (!has_it && signal->ssi_code == SI_QUEUE)
        sigqueue(service->pid, number, (union sigval){.sival_ptr = (void *)signal->ssi_ptr});
    else if (!has_it)
        kill(service->pid, number);
    if (number == SIGCONT)
        service->is_stopped = service->was_asked_to_stop = false;
    service->was_asked_to_stop |= is_for_job_control(number);
    follow_stop(service);
}

void service_see_change(Service *service, int status)
{
    service->status = status;
    service->is_stopped = WIFSTOPPED(status);
    service->has_ended = WIFEXITED(status) || WIFSIGNALED(status);
    follow_stop(service);
}

bool service_never_ran(const Service *service)
{
    return service->is_held || recv(service->channel, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) == 1;
}

int service_pass_end(const Service *service)
{
    if (WIFEXITED(service->status))
        return WEXITSTATUS(service->status);
    prctl(PR_SET_DUMPABLE, 0); // or this core would take the place of the service's
    take_signal(WTERMSIG(service->status));
    return STATUS_SIGNALLED + WTERMSIG(service->status);
}
