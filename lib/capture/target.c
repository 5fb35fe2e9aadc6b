#include "capture/target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "capture/descriptors.h"
#include "capture/syscall_filter.h"
#include "space/proc.h"

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static _Noreturn void become_target(int channel, char **command, char **settings,
                                    bool stdout_to_stderr, const SyscallChoice *filter)
{
    char go;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
        if (stdout_to_stderr)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        while (*settings && putenv(*settings) == 0)
            settings++;
        if (!*settings && (!filter || syscall_filter_install(filter)))
            execvp(command[0], command);
        int code = errno;
        send(channel, &code, sizeof code, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

static Error *take_signals(Target *target)
{
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaddset(&taken, passed_signals[i]);
    if (target->kept_signal)
        sigaddset(&taken, target->kept_signal);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    signal(SIGCHLD, SIG_DFL); // were it ignored, the exit status would be lost
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    target->signals = signalfd(target->signals, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    return target->signals < 0 ? error_from_errno(errno, "cannot watch for signals") : NULL;
}

Error *target_keep_signal(Target *target, int number)
{
    target->kept_signal = number;
    return number ? take_signals(target) : NULL;
}

static bool read_signal(Target *target, struct signalfd_siginfo *info)
{
    while (read(target->signals, info, sizeof *info) == sizeof *info) {
        if (info->ssi_signo != (uint32_t)target->kept_signal)
            return true;
        target->kept_signal_count++;
    }
    return false;
}

Error *target_spawn(Target *target, char **command, char **settings, bool stdout_to_stderr,
                    const SyscallChoice *filter)
{
    *target = NO_TARGET;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(errno, "cannot start %s", command[0]);
    AUTO_CLOSE int child_end = ends[1];
    target->channel = ends[0];
    pid_t pid = fork();
    if (pid < 0)
        return error_from_errno(errno, "cannot start %s", command[0]);
    if (pid == 0) {
        close(target->channel);
        become_target(child_end, command, settings, stdout_to_stderr, filter);
    }
    target->pid = pid;
    descriptors_drop_inherited();
    return take_signals(target);
}

Error *target_attach(Target *target, const Scope *scope, bool counts_children)
{
    *target = NO_TARGET;
    target->handle = epoll_create1(EPOLL_CLOEXEC);
    if (target->handle < 0)
        return error_from_errno(errno, "cannot watch processes");
    VECTOR_EACH (pid, &scope->pids)
        TRY(scope_excuse(scope, *pid,
                         running_add(&target->running, target->handle, *pid, counts_children)));
    if (scope->pids.count && running_have_all_ended(&target->running))
        return error_with_code(ESRCH, "process %u has ended; check the id", *scope->pids.items);
    target->pid = scope->pids.count ? (pid_t)scope->pids.items[0] : 0;
    descriptors_drop_inherited();
    return take_signals(target);
}

// Waits for a signal, for `fd` or for the attendant's time. False, at once, when all have ended.
static bool wait_once(Target *target, int fd)
{
    bool is_needed = false;
    target_attend(target);
    uint64_t patience =
        target->attendant ? target->attendant(target->attendant_context, &is_needed) : UINT64_MAX;
    if (target->has_ended && !is_needed)
        return false;
    struct timespec limit = timespec_of(patience);
    ppoll((struct pollfd[]){{target->signals, POLLIN, 0}, {fd, POLLIN, 0}}, 2, &limit, NULL);
    return true;
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0;
}

Error *target_release(Target *target, const char *name)
{
    int code = 0;
    send(target->channel, "", 1, MSG_NOSIGNAL);
    while (target->attendant && !is_readable(target->channel) && wait_once(target, target->channel))
        continue;
    ssize_t size = TEMP_FAILURE_RETRY(read(target->channel, &code, sizeof code));
    file_close(&target->channel);
    if (size != sizeof code)
        return NULL;
    target_wait(target);
    return target_explain_failed_exec(code, name);
}

Error *target_explain_failed_exec(int code, const char *name)
{
    const char *remedy = code == ENOMEM          ? "free some memory"
                         : code != ENOENT        ? "check that it is a program which you may run"
                         : strpbrk(name, " |;=") ? "for a shell's syntax, record sh -c '...'"
                         : strchr(name, '/')     ? "check the path"
                                                 : "give its path, such as ./NAME, or check PATH";
    return error_with_code(code, "cannot run %s: %s; %s", name, strerror(code), remedy);
}

static void attend_attached(Target *target)
{
    struct signalfd_siginfo info;
    while (read_signal(target, &info))
        target->is_interrupted |= !target->ignores_signals && info.ssi_signo != SIGCHLD &&
                                  info.ssi_signo != SIGUSR1 && info.ssi_signo != SIGUSR2;
    target->has_ended = running_have_all_ended(&target->running);
}

void target_attend(Target *target)
{
    if (target_is_attached(target)) {
        attend_attached(target);
        return;
    }
    struct signalfd_siginfo info;
    while (read_signal(target, &info)) {
        // The terminal signals the whole group, and the target has had that one already; but it
        // tells only the session's leader of a hang-up.
        bool is_own_hangup = info.ssi_signo == SIGHUP && getsid(0) == getpid();
        bool has_reached_target =
            (info.ssi_code == SI_KERNEL && !is_own_hangup && getpgid(target->pid) == getpgrp()) ||
            info.ssi_pid == (uint32_t)target->pid;
        if (info.ssi_signo != SIGCHLD && !has_reached_target && !target->has_ended)
            kill(target->pid, (int)info.ssi_signo);
    }
    target_reap(target);
}

void target_reap(Target *target)
{
    int status;
    siginfo_t ended = {0};
    if (target->has_ended ||
        waitid(P_PID, (id_t)target->pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        !ended.si_pid || ended.si_code == CLD_TRAPPED)
        return;
    // Only until it is reaped can its own time be told from its children's.
    if (!target->counts_children)
        proc_read_times((uint32_t)target->pid, false, &target->own_user, &target->own_system);
    if (wait4(target->pid, &status, 0, &target->usage) != target->pid)
        return;
    target->has_ended = true;
    target->was_killed = WIFSIGNALED(status);
    target->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

void target_read_times(Target *target, uint64_t *user, uint64_t *system)
{
    if (target_is_attached(target)) {
        running_read_times(&target->running, user, system);
        return;
    }
    *user = target->counts_children ? timeval_ns(target->usage.ru_utime) : target->own_user;
    *system = target->counts_children ? timeval_ns(target->usage.ru_stime) : target->own_system;
    if (!target->has_ended)
        proc_read_times((uint32_t)target->pid, target->counts_children, user, system);
}

void target_wait(Target *target)
{
    while (wait_once(target, target->handle))
        continue;
}

void target_free(Target *target)
{
    bool is_held = target->pid && target->channel >= 0;
    file_close(&target->channel);
    if (is_held)
        waitpid(target->pid, NULL, 0);
    file_close(&target->signals);
    file_close(&target->handle);
    running_free(&target->running);
}
