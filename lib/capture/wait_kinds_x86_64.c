#include "capture/wait_kinds.h"

#include <fcntl.h>
#include <sys/syscall.h>

enum {
    CALL_EPOLL_PWAIT2 = 441,
    CALL_FUTEX_WAITV = 449,
    CALL_FUTEX_WAIT = 455
}; // newer than some headers

static const short sleeps[] = {SYS_nanosleep, SYS_clock_nanosleep, SYS_pause, SYS_rt_sigsuspend,
                               SYS_rt_sigtimedwait};
static const short locks[] = {SYS_futex,      SYS_flock,        SYS_semop,
                              SYS_semtimedop, CALL_FUTEX_WAITV, CALL_FUTEX_WAIT};
static const short events[] = {SYS_poll,       SYS_ppoll,       SYS_select,       SYS_pselect6,
                               SYS_epoll_wait, SYS_epoll_pwait, CALL_EPOLL_PWAIT2};
static const short children[] = {SYS_wait4, SYS_waitid, SYS_vfork};
static const short transfers[] = {
    SYS_read,      SYS_write,        SYS_readv,           SYS_writev,
    SYS_pread64,   SYS_pwrite64,     SYS_preadv,          SYS_pwritev,
    SYS_preadv2,   SYS_pwritev2,     SYS_recvfrom,        SYS_recvmsg,
    SYS_recvmmsg,  SYS_sendto,       SYS_sendmsg,         SYS_sendmmsg,
    SYS_accept,    SYS_accept4,      SYS_connect,         SYS_sendfile,
    SYS_splice,    SYS_tee,          SYS_vmsplice,        SYS_copy_file_range,
    SYS_open,      SYS_openat,       SYS_creat,           SYS_close,
    SYS_stat,      SYS_lstat,        SYS_fstat,           SYS_newfstatat,
    SYS_statx,     SYS_getdents64,   SYS_fsync,           SYS_fdatasync,
    SYS_sync,      SYS_syncfs,       SYS_sync_file_range, SYS_msync,
    SYS_fallocate, SYS_truncate,     SYS_ftruncate,       SYS_rename,
    SYS_renameat,  SYS_renameat2,    SYS_unlink,          SYS_unlinkat,
    SYS_mkdir,     SYS_mkdirat,      SYS_rmdir,           SYS_readahead,
    SYS_io_submit, SYS_io_getevents, SYS_io_pgetevents,   SYS_io_uring_enter,
    SYS_msgrcv,    SYS_msgsnd,       SYS_mq_timedreceive, SYS_mq_timedsend};

static bool is_among(long number, const short *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

#define IS_AMONG(number, list) is_among(number, list, COUNT_OF(list))

TraceMarker wait_kind_of(const BlockedCall *call)
{
    long number = call->number;
    int first = (int)call->arguments[0], second = (int)call->arguments[1];
    // With no descriptors, these are a common way to sleep.
    if (((number == SYS_poll || number == SYS_ppoll) && !second) ||
        ((number == SYS_select || number == SYS_pselect6) && !first))
        return TRACE_LEAF_SLEEP;
    if (number == SYS_fcntl && (second == F_SETLKW || second == F_OFD_SETLKW))
        return TRACE_LEAF_LOCK;
    return IS_AMONG(number, sleeps)      ? TRACE_LEAF_SLEEP
           : IS_AMONG(number, locks)     ? TRACE_LEAF_LOCK
           : IS_AMONG(number, events)    ? TRACE_LEAF_EVENTS
           : IS_AMONG(number, children)  ? TRACE_LEAF_CHILD
           : IS_AMONG(number, transfers) ? TRACE_LEAF_IO
                                         : TRACE_LEAF_BLOCKED;
}
