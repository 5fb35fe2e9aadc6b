#include "capture/wait_kinds.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include "syscalls/machine.h"

enum { FUTEX_WAITV_CALL = 449, FUTEX_WAIT_CALL = 455 }; // newer than some headers

// Newer machines lack the calls that later ones can stand in for.
#ifdef SYS_open
#define OLD_CALL(name) SYS_##name
#else
#define OLD_CALL(name) SYSCALL_LIMIT // which no call has
#endif

// clang-format off
static const uint16_t sleeps[] = {
    SYS_nanosleep, SYS_clock_nanosleep, OLD_CALL(pause), SYS_rt_sigsuspend, SYS_rt_sigtimedwait};
static const uint16_t locks[] = {
    SYS_futex, SYS_flock, SYS_semop, SYS_semtimedop, FUTEX_WAITV_CALL, FUTEX_WAIT_CALL};
static const uint16_t events[] = {
    OLD_CALL(poll), SYS_ppoll, OLD_CALL(select), SYS_pselect6, OLD_CALL(epoll_wait),
    SYS_epoll_pwait, SYS_epoll_pwait2};
static const uint16_t children[] = {
    SYS_wait4, SYS_waitid, OLD_CALL(vfork)};
static const uint16_t transfers[] = {
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_sendto, SYS_sendmsg,
    SYS_sendmmsg, SYS_accept, SYS_accept4, SYS_connect, SYS_sendfile, SYS_splice, SYS_tee,
    SYS_vmsplice, SYS_copy_file_range, OLD_CALL(open), SYS_openat, OLD_CALL(creat), SYS_close,
    OLD_CALL(stat), OLD_CALL(lstat), SYS_fstat, SYS_newfstatat, SYS_statx, SYS_getdents64,
    SYS_fsync, SYS_fdatasync, SYS_sync, SYS_syncfs, SYS_sync_file_range, SYS_msync, SYS_fallocate,
    SYS_truncate, SYS_ftruncate, OLD_CALL(rename), SYS_renameat, SYS_renameat2, OLD_CALL(unlink),
    SYS_unlinkat, OLD_CALL(mkdir), SYS_mkdirat, OLD_CALL(rmdir), SYS_readahead, SYS_io_submit,
    SYS_io_getevents, SYS_io_pgetevents, SYS_io_uring_enter, SYS_msgrcv, SYS_msgsnd,
    SYS_mq_timedreceive, SYS_mq_timedsend};
// clang-format on

static bool is_among(long number, const uint16_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

#define IS_AMONG(number, numbers) is_among(number, numbers, COUNT_OF(numbers))

TraceMarker wait_kind_of(const ProcCall *call)
{
    long number = call->number;
    int first = (int)call->arguments[0], second = (int)call->arguments[1];
    // With no descriptors, these are a common way to sleep.
    if (((number == OLD_CALL(poll) || number == SYS_ppoll) && !second) ||
        ((number == OLD_CALL(select) || number == SYS_pselect6) && !first))
        return TRACE_LEAF_SLEEP;
    if (number == SYS_fcntl && (second == F_SETLKW || second == F_OFD_SETLKW))
        return TRACE_LEAF_LOCK;
    // Where there is no call named vfork, clone does its job.
    if (number == SYS_clone && first & CLONE_VFORK)
        return TRACE_LEAF_CHILD;
    return IS_AMONG(number, sleeps)      ? TRACE_LEAF_SLEEP
           : IS_AMONG(number, locks)     ? TRACE_LEAF_LOCK
           : IS_AMONG(number, events)    ? TRACE_LEAF_EVENTS
           : IS_AMONG(number, children)  ? TRACE_LEAF_CHILD
           : IS_AMONG(number, transfers) ? TRACE_LEAF_IO
                                         : TRACE_LEAF_BLOCKED;
}
