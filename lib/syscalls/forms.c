#include "syscalls/forms.h"

#include <string.h>

typedef struct {
    const char *name, *form;
} Entry;

// clang-format off
static const Entry of_file[] = {
    {"read", "dou"}, {"write", "diu"}, {"pread64", "doul"}, {"pwrite64", "diul"}, {"readv", "dxd"},
    {"writev", "dxd"}, {"preadv", "dxdl"}, {"pwritev", "dxdl"}, {"preadv2", "dxdllb"},
    {"pwritev2", "dxdllb"}, {"open", "pOM"}, {"openat", "DpOM"}, {"openat2", "Dpxu"},
    {"creat", "pm"}, {"close", "d"}, {"close_range", "ddb"}, {"lseek", "dlw"}, {"stat", "px"},
    {"lstat", "px"}, {"fstat", "dx"}, {"newfstatat", "Dpxt"}, {"statx", "Dptbx"}, {"statfs", "px"},
    {"fstatfs", "dx"}, {"access", "pC"}, {"faccessat", "DpC"}, {"faccessat2", "DpCb"},
    {"readlink", "pou"}, {"readlinkat", "Dpou"}, {"getcwd", "su"}, {"chdir", "p"}, {"fchdir", "d"},
    {"chroot", "p"}, {"mkdir", "pm"}, {"mkdirat", "Dpm"}, {"rmdir", "p"}, {"unlink", "p"},
    {"unlinkat", "Dpt"}, {"rename", "pp"}, {"renameat", "DpDp"}, {"renameat2", "DpDpb"},
    {"link", "pp"}, {"linkat", "DpDpt"}, {"symlink", "pp"}, {"symlinkat", "pDp"}, {"chmod", "pm"},
    {"fchmod", "dm"}, {"fchmodat", "Dpm"}, {"fchmodat2", "Dpmt"}, {"chown", "pdd"},
    {"lchown", "pdd"}, {"fchown", "ddd"}, {"fchownat", "Dpddt"}, {"mknod", "pmb"},
    {"mknodat", "Dpmb"}, {"truncate", "pl"}, {"ftruncate", "dl"}, {"fallocate", "dbll"},
    {"fadvise64", "dlld"}, {"fsync", "d"}, {"fdatasync", "d"}, {"sync", ""}, {"syncfs", "d"},
    {"sync_file_range", "dllb"}, {"flock", "db"}, {"fcntl", "dnb"}, {"ioctl", "dbb"}, {"dup", "d"},
    {"dup2", "dd"}, {"dup3", "ddN"}, {"pipe", "2"}, {"pipe2", "2N"}, {"getdents", "dxu"},
    {"getdents64", "dxu"}, {"sendfile", "ddxu"}, {"splice", "dxdxub"},
    {"copy_file_range", "dxdxub"}, {"utimensat", "Dpxt"}, {"umask", "m"}, {"getxattr", "ppxu"},
    {"lgetxattr", "ppxu"}, {"fgetxattr", "dpxu"}, {"setxattr", "ppiub"}, {"listxattr", "pxu"},
    {"mount", "pppbx"}, {"umount2", "pb"}, {"inotify_add_watch", "dpb"},
};

static const Entry of_network[] = {
    {"socket", "KTd"}, {"socketpair", "KTd2"}, {"bind", "dad"}, {"connect", "dad"},
    {"listen", "dd"}, {"accept", "dAx"}, {"accept4", "dAxN"}, {"getsockname", "dAx"},
    {"getpeername", "dAx"}, {"sendto", "diuGad"}, {"recvfrom", "douGAx"}, {"sendmsg", "dxG"},
    {"recvmsg", "dxG"}, {"sendmmsg", "dxdG"}, {"recvmmsg", "dxdGx"}, {"shutdown", "dd"},
    {"setsockopt", "dddxd"}, {"getsockopt", "dddxx"},
};

static const Entry of_memory[] = {
    {"brk", "x>"}, {"mmap", "xuPFdl>"}, {"munmap", "xu"}, {"mremap", "xuub>"}, {"mprotect", "xuP"},
    {"pkey_mprotect", "xuPd"}, {"madvise", "xue"}, {"msync", "xub"}, {"mincore", "xux"},
    {"mlock", "xu"}, {"mlock2", "xub"}, {"munlock", "xu"}, {"mlockall", "b"}, {"munlockall", ""},
    {"shmat", "dxb>"}, {"shmdt", "x"}, {"mbind", "xudxub"},
};

static const Entry of_process[] = {
    {"fork", ""}, {"vfork", ""}, {"clone", "cx?"}, {"clone3", "xu"}, {"execve", "pvx"},
    {"execveat", "Dpvxt"}, {"exit", "d"}, {"exit_group", "d"}, {"wait4", "dxbx"},
    {"waitid", "ddxbx"}, {"kill", "dS"}, {"tkill", "dS"}, {"tgkill", "ddS"}, {"pidfd_open", "db"},
    {"pidfd_send_signal", "dSxb"},
};

static const Entry others[] = {
    {"poll", "xdd"}, {"ppoll", "xdxxu"}, {"select", "dxxxx"}, {"pselect6", "dxxxxx"},
    {"epoll_create", "d"}, {"epoll_create1", "N"}, {"epoll_ctl", "dEdx"}, {"epoll_wait", "dxdd"},
    {"epoll_pwait", "dxddxu"}, {"epoll_pwait2", "dxdxxu"}, {"eventfd2", "dN"},
    {"memfd_create", "pb"}, {"futex", "xUd?"}, {"nanosleep", "xx"}, {"clock_nanosleep", "dbxx"},
    {"clock_gettime", "dx"}, {"pause", ""}, {"alarm", "d"}, {"sched_yield", ""},
    {"sched_getaffinity", "dux"}, {"sched_setaffinity", "dux"}, {"rt_sigaction", "Sxxu"},
    {"rt_sigprocmask", "dxxu"}, {"rt_sigreturn", ""}, {"rt_sigsuspend", "xu"},
    {"sigaltstack", "xx"}, {"restart_syscall", ""}, {"getpid", ""}, {"getppid", ""}, {"gettid", ""},
    {"getuid", ""}, {"geteuid", ""}, {"getgid", ""}, {"getegid", ""}, {"getpgrp", ""},
    {"setsid", ""}, {"setpgid", "dd"}, {"setuid", "d"}, {"setgid", "d"}, {"uname", "x"},
    {"sysinfo", "x"}, {"getrusage", "dx"}, {"getrandom", "xub"}, {"prlimit64", "ddxx"},
    {"prctl", "db?"}, {"arch_prctl", "bx"}, {"set_tid_address", "x"}, {"set_robust_list", "xu"},
    {"rseq", "xubb"}, {"io_uring_enter", "dddbxu"},
};
// clang-format on

SyscallForm syscall_form(const char *name)
{
    static const struct {
        const Entry *entries;
        size_t count;
    } classes[] = {[CLASS_NONE] = {others, COUNT_OF(others)},
                   [CLASS_FILE] = {of_file, COUNT_OF(of_file)},
                   [CLASS_NETWORK] = {of_network, COUNT_OF(of_network)},
                   [CLASS_MEMORY] = {of_memory, COUNT_OF(of_memory)},
                   [CLASS_PROCESS] = {of_process, COUNT_OF(of_process)}};
    for (SyscallClass class = 0; name && class < COUNT_OF(classes); class ++)
        for (size_t i = 0; i < classes[class].count; i++)
            if (strcmp(classes[class].entries[i].name, name) == 0)
                return (SyscallForm){name, classes[class].entries[i].form, class};
    return (SyscallForm){name, "?"};
}
