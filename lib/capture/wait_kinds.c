#include "capture/wait_kinds.h"

#include <fcntl.h>
#include <sched.h>

#include "syscalls/machine.h"

// By name, since each machine lacks some. A space follows each.
static const char sleeps[] = "nanosleep clock_nanosleep pause rt_sigsuspend rt_sigtimedwait ";
static const char locks[] = "futex flock semop semtimedop futex_waitv futex_wait ";
static const char events[] = "poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2 ";
static const char children[] = "wait4 waitid vfork ";
static const char transfers[] =
    "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 recvfrom recvmsg "
    "recvmmsg sendto sendmsg sendmmsg accept accept4 connect sendfile splice tee vmsplice "
    "copy_file_range open openat creat close stat lstat fstat newfstatat statx getdents64 fsync "
    "fdatasync sync syncfs sync_file_range msync fallocate truncate ftruncate rename renameat "
    "renameat2 unlink unlinkat mkdir mkdirat rmdir readahead io_submit io_getevents "
    "io_pgetevents io_uring_enter msgrcv msgsnd mq_timedreceive mq_timedsend ";

static bool is_among(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (; *names; names = strchr(names, ' ') + 1)
        if (strncmp(names, name, length) == 0 && names[length] == ' ')
            return true;
    return false;
}

TraceMarker wait_kind_of(const ProcCall *call)
{
    const char *name = syscall_name((uint64_t)call->number);
    int first = (int)call->arguments[0], second = (int)call->arguments[1];
    if (!name)
        return TRACE_LEAF_BLOCKED;
    // With no descriptors, these are a common way to sleep.
    if ((is_among(name, "poll ppoll ") && !second) ||
        (is_among(name, "select pselect6 ") && !first))
        return TRACE_LEAF_SLEEP;
    if (strcmp(name, "fcntl") == 0 && (second == F_SETLKW || second == F_OFD_SETLKW))
        return TRACE_LEAF_LOCK;
    // Where there is no call named vfork, clone does its job.
    if (strcmp(name, "clone") == 0 && first & CLONE_VFORK)
        return TRACE_LEAF_CHILD;
    return is_among(name, sleeps)      ? TRACE_LEAF_SLEEP
           : is_among(name, locks)     ? TRACE_LEAF_LOCK
           : is_among(name, events)    ? TRACE_LEAF_EVENTS
           : is_among(name, children)  ? TRACE_LEAF_CHILD
           : is_among(name, transfers) ? TRACE_LEAF_IO
                                       : TRACE_LEAF_BLOCKED;
}
