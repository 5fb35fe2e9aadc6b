#include "capture/tracer_restart.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "space/proc.h"

typedef enum { UNTIMED, IN_MILLISECONDS, IN_TIMESPEC, TO_RECEIVE, TO_SEND } TimeoutKind;

typedef struct {
    long call;
    TimeoutKind timeout;
    uint8_t argument; // the timeout, or the socket that has it
    int timeout_result;
} FragileCall;

// Each has done nothing if it fails with EINTR. That does not hold for all calls: not for close.
static const FragileCall fragile_calls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, IN_MILLISECONDS, 3},
#endif
    {SYS_epoll_pwait, IN_MILLISECONDS, 3},
    {SYS_epoll_pwait2, IN_TIMESPEC, 3},
    {SYS_rt_sigtimedwait, IN_TIMESPEC, 2, -EAGAIN},
    {SYS_semop},
    {SYS_semtimedop, IN_TIMESPEC, 3, -EAGAIN},
    {SYS_io_getevents, IN_TIMESPEC, 4},
    {SYS_io_uring_enter},
    {SYS_accept, TO_RECEIVE, 0, -EAGAIN},
    {SYS_accept4, TO_RECEIVE, 0, -EAGAIN},
    {SYS_read, TO_RECEIVE, 0, -EAGAIN},
    {SYS_readv, TO_RECEIVE, 0, -EAGAIN},
    {SYS_recvfrom, TO_RECEIVE, 0, -EAGAIN},
    {SYS_recvmsg, TO_RECEIVE, 0, -EAGAIN},
    {SYS_recvmmsg, TO_RECEIVE, 0, -EAGAIN},
    {SYS_write, TO_SEND, 0, -EAGAIN},
    {SYS_writev, TO_SEND, 0, -EAGAIN},
    {SYS_sendto, TO_SEND, 0, -EAGAIN},
    {SYS_sendmsg, TO_SEND, 0, -EAGAIN},
    {SYS_sendmmsg, TO_SEND, 0, -EAGAIN},
    {SYS_sendfile, TO_SEND, 0, -EAGAIN},
    {SYS_splice},
    {SYS_connect, TO_SEND, 0, -EINPROGRESS},
};

static const FragileCall *find_fragile(long call)
{
    for (size_t i = 0; i < COUNT_OF(fragile_calls); i++)
        if (fragile_calls[i].call == call)
            return &fragile_calls[i];
    return NULL;
}

static uint64_t span_ns(int64_t seconds, int64_t ns)
{
    return seconds < 0 || seconds > INT32_MAX ? 0
                                              : (uint64_t)seconds * NS_PER_SECOND + (uint64_t)ns;
}

// Leaves `value` as it is if it cannot be read.
static void read_socket_option(uint32_t pid, int fd, int option, void *value, socklen_t size)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_CLOSE int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    getsockopt(copy, SOL_SOCKET, option, value, &size);
}

static int find_timeout_result(uint32_t pid, const FragileCall *call, uint64_t argument)
{
    int family = AF_UNSPEC;
    if (call->call == SYS_connect)
        read_socket_option(pid, (int)argument, SO_DOMAIN, &family, sizeof family);
    return family == AF_UNIX ? -EAGAIN : call->timeout_result;
}

static uint64_t read_socket_timeout(uint32_t pid, int fd, int option)
{
    struct timeval time = {0};
    read_socket_option(pid, fd, option, &time, sizeof time);
    return span_ns(time.tv_sec, time.tv_usec * (int64_t)NS_PER_US);
}

// 0 for none.
static uint64_t read_timeout(uint32_t pid, uint32_t tid, const FragileCall *call, uint64_t argument)
{
    struct timespec time = {0};
    switch (call->timeout) {
    case IN_MILLISECONDS:
        return (int)argument > 0 ? (uint32_t)argument * NS_PER_MS : 0;
    case IN_TIMESPEC:
        proc_read_memory(tid, argument, &time, sizeof time);
        return span_ns(time.tv_sec, time.tv_nsec);
    case TO_RECEIVE:
    case TO_SEND:
        return read_socket_timeout(pid, (int)argument,
                                   call->timeout == TO_SEND ? SO_SNDTIMEO : SO_RCVTIMEO);
    default:
        return 0;
    }
}

void restart_see_asleep(Restart *restart, uint64_t sleeps, uint64_t now)
{
    if (restart->asleep_at && sleeps == restart->sleeps)
        return;
    restart->asleep_at = now;
    restart->sleeps = sleeps;
}

// Never too early, or the timeout would be cut short. The stop itself counts as one sleep.
static uint64_t start_of_wait(const Restart *restart, uint32_t tid, uint64_t now)
{
    if (restart->entered_at)
        return restart->entered_at;
    return restart->asleep_at && proc_read_status(tid).sleeps == restart->sleeps + 1
               ? restart->asleep_at
               : now;
}

void restart_see_entry(Restart *restart, long call, uint64_t sp, uint64_t now)
{
    restart->entered_at = now;
    restart->is_repeated = false;
    if (call != restart->call || sp != restart->sp) // a handler has run
        restart->deadline = 0;
}

// Where the kernel has settled on EINTR before the stop, the call's first argument is lost, unless
// the thread has stayed in the wait where it was last seen. The stop itself counts as one sleep.
static bool recall_first_argument(const Restart *restart, uint32_t tid, ThreadState *state)
{
    const ProcCall *wait = &restart->wait;
    state->arguments[0] = wait->arguments[0];
    return wait->number == state->call && wait->sp == state->registers.values[REGISTER_SP] &&
           wait->pc == state->registers.values[REGISTER_PC] &&
           memcmp(wait->arguments, state->arguments, sizeof wait->arguments) == 0 &&
           proc_read_status(tid).sleeps == restart->sleeps_at_wait + 1;
}

void restart_repair(Restart *restart, uint32_t pid, uint32_t tid, RestartStop stop, uint64_t now)
{
    ThreadState state;
    if (!thread_state_read(tid, &state) || state.is_foreign)
        return;
    const FragileCall *call = find_fragile(state.call);
    if (!call)
        return;
    bool is_at_exit = stop.is_at_exit, is_settled = RESTART_PRECEDES_STOP && !is_at_exit;
    if (is_settled && stop.signal && proc_read_status(tid).caught >> (stop.signal - 1) & 1) {
        if (restart->is_repeated && state.is_before_call)
            thread_end_call(tid, &state, -EINTR);
        restart->is_repeated = false;
        return;
    }
    // At the exit from rt_sigreturn, the registers are those of the call that a handler cut into.
    if (state.result != -EINTR ||
        (is_settled ? !recall_first_argument(restart, tid, &state) : state.is_call_inferred))
        return;
    if (!restart->deadline) {
        uint64_t timeout = read_timeout(pid, tid, call, state.arguments[call->argument]);
        restart->deadline = timeout ? start_of_wait(restart, tid, now) + timeout : 0;
        restart->call = state.call;
        restart->sp = state.registers.values[REGISTER_SP];
        restart->timeout_result = find_timeout_result(pid, call, state.arguments[call->argument]);
    } else if (is_at_exit && now >= restart->deadline) {
        thread_end_call(tid, NULL, restart->timeout_result);
        restart->deadline = 0;
        return;
    }
    restart->is_repeated = is_settled;
    if (!is_at_exit) {
        thread_repeat_call(tid, &state);
        return;
    }
    // The kernel looks at this result only on its way through signal handling.
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    thread_end_call(tid, NULL, RESTART_UNLESS_HANDLED);
}

void restart_see_exit(Restart *restart, uint32_t tid, int64_t result)
{
    // A restarted connect finds its own first attempt, and says so when its time is up.
    if (restart->deadline && restart->call == SYS_connect && result == -EALREADY)
        thread_end_call(tid, NULL, restart->timeout_result);
    restart->deadline = 0;
}

// Regular files heed only fatal signals, and whoever chose not to block expects short counts.
static bool heeds_signals(uint32_t tid, uint64_t fd, bool only_devices)
{
    if (fd == UNKNOWN_ARGUMENT)
        return true;
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/fd/%d", tid, (int)fd);
    struct stat status;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) ||
        (S_ISCHR(status.st_mode) ? status.st_rdev == makedev(1, 3) : only_devices)) // /dev/null
        return false;
    snprintf(path, sizeof path, "/proc/%u/fdinfo/%d", tid, (int)fd);
    SCOPED(buffer_free) Buffer contents = {0};
    error_free(file_read_all(path, &contents));
    const char *flags = strstr(buffer_text(&contents), "flags:");
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

bool restart_may_cut_short(uint32_t tid, long call, const uint64_t arguments[CALL_ARGUMENTS])
{
    switch (call) {
    case SYS_getrandom:
        return arguments[1] > PIPE_BUF;
    case SYS_read: // from a pipe or a socket, a short count is the rule anyway
        return arguments[2] > PIPE_BUF && heeds_signals(tid, arguments[0], true);
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL;
    case SYS_write:
    case SYS_sendto:
        return arguments[2] > PIPE_BUF && heeds_signals(tid, arguments[0], false);
    case SYS_writev:
    case SYS_sendmsg:
        return heeds_signals(tid, arguments[0], false);
    default:
        return false;
    }
}

bool restart_needs_exit(long call)
{
    const FragileCall *fragile = RESTART_PRECEDES_STOP ? find_fragile(call) : NULL;
    return fragile && fragile->timeout != TO_RECEIVE && fragile->timeout != TO_SEND;
}

void restart_note_wait(Restart *restart, uint32_t tid, uint64_t sleeps)
{
    restart->sleeps_at_wait = sleeps;
    if (proc_read_call(tid, &restart->wait) != 0)
        restart->wait = (ProcCall){-1};
}

WaitKind restart_judge_wait(Restart *restart, uint32_t pid, uint32_t tid)
{
    restart_note_wait(restart, tid, RESTART_PRECEDES_STOP ? proc_read_status(tid).sleeps : 0);
    const ProcCall *wait = &restart->wait;
    if (restart_may_cut_short(tid, wait->number, wait->arguments))
        return WAIT_PARTIAL;
    const FragileCall *call = find_fragile(wait->number);
    return call && read_timeout(pid, tid, call, wait->arguments[call->argument]) ? WAIT_TIMED
                                                                                 : WAIT_STURDY;
}
