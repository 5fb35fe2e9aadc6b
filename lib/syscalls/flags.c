#include "syscalls/flags.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "syscalls/forms.h"
#include "syscalls/machine.h"

typedef struct {
    const char *name;
    uint32_t value;
} Constant;

// Of flags that share bits, the wider comes first.
// clang-format off
#define NAMED(constant) {#constant, (uint32_t)(constant)}
#define PORTABLE(constant) {#constant, PORTABLE_##constant}
static const Constant open_flags[] = {
    NAMED(O_CREAT), NAMED(O_EXCL), NAMED(O_NOCTTY), NAMED(O_TRUNC), NAMED(O_APPEND),
    NAMED(O_NONBLOCK), NAMED(O_SYNC), NAMED(O_DSYNC), NAMED(O_ASYNC), PORTABLE(O_DIRECT),
    PORTABLE(O_TMPFILE), PORTABLE(O_DIRECTORY), PORTABLE(O_NOFOLLOW), PORTABLE(O_LARGEFILE),
    NAMED(O_NOATIME), NAMED(O_CLOEXEC), NAMED(O_PATH), {0},
};
static const Constant open_modes[] = {
    NAMED(O_RDONLY), NAMED(O_WRONLY), NAMED(O_RDWR), {0},
};
static const Constant at_flags[] = {
    NAMED(AT_SYMLINK_NOFOLLOW), NAMED(AT_REMOVEDIR), NAMED(AT_SYMLINK_FOLLOW),
    NAMED(AT_NO_AUTOMOUNT), NAMED(AT_EMPTY_PATH), {0},
};
static const Constant access_modes[] = {
    NAMED(F_OK), NAMED(R_OK), NAMED(W_OK), NAMED(X_OK), {0},
};
static const Constant whences[] = {
    NAMED(SEEK_SET), NAMED(SEEK_CUR), NAMED(SEEK_END), NAMED(SEEK_DATA), NAMED(SEEK_HOLE), {0},
};
static const Constant fcntl_commands[] = {
    NAMED(F_DUPFD), NAMED(F_GETFD), NAMED(F_SETFD), NAMED(F_GETFL), NAMED(F_SETFL), NAMED(F_GETLK),
    NAMED(F_SETLK), NAMED(F_SETLKW), NAMED(F_DUPFD_CLOEXEC), NAMED(F_SETPIPE_SZ),
    NAMED(F_GETPIPE_SZ), NAMED(F_ADD_SEALS), {0},
};
static const Constant protections[] = {
    NAMED(PROT_NONE), NAMED(PROT_READ), NAMED(PROT_WRITE), NAMED(PROT_EXEC), {0},
};
static const Constant map_flags[] = {
    NAMED(MAP_SHARED_VALIDATE), NAMED(MAP_SHARED), NAMED(MAP_PRIVATE), NAMED(MAP_FIXED),
    NAMED(MAP_ANONYMOUS), NAMED(MAP_GROWSDOWN), NAMED(MAP_DENYWRITE), NAMED(MAP_LOCKED),
    NAMED(MAP_NORESERVE), NAMED(MAP_POPULATE), NAMED(MAP_STACK), NAMED(MAP_HUGETLB),
    NAMED(MAP_FIXED_NOREPLACE), {0},
};
static const Constant advice[] = {
    NAMED(MADV_NORMAL), NAMED(MADV_RANDOM), NAMED(MADV_SEQUENTIAL), NAMED(MADV_WILLNEED),
    NAMED(MADV_DONTNEED), NAMED(MADV_FREE), NAMED(MADV_DONTFORK), NAMED(MADV_HUGEPAGE),
    NAMED(MADV_NOHUGEPAGE), NAMED(MADV_DONTDUMP), NAMED(MADV_WIPEONFORK), {0},
};
static const Constant domains[] = {
    NAMED(AF_UNSPEC), NAMED(AF_UNIX), NAMED(AF_INET), NAMED(AF_INET6), NAMED(AF_NETLINK),
    NAMED(AF_PACKET), {0},
};
static const Constant socket_types[] = {
    NAMED(SOCK_STREAM), NAMED(SOCK_DGRAM), NAMED(SOCK_RAW), NAMED(SOCK_SEQPACKET), {0},
};
static const Constant socket_flags[] = {
    NAMED(SOCK_NONBLOCK), NAMED(SOCK_CLOEXEC), {0},
};
static const Constant message_flags[] = {
    NAMED(MSG_OOB), NAMED(MSG_PEEK), NAMED(MSG_TRUNC), NAMED(MSG_DONTWAIT), NAMED(MSG_WAITALL),
    NAMED(MSG_ERRQUEUE), NAMED(MSG_NOSIGNAL), NAMED(MSG_MORE), NAMED(MSG_CMSG_CLOEXEC), {0},
};
static const Constant futex_commands[] = {
    NAMED(FUTEX_WAIT), NAMED(FUTEX_WAKE), NAMED(FUTEX_REQUEUE), NAMED(FUTEX_CMP_REQUEUE),
    NAMED(FUTEX_WAKE_OP), NAMED(FUTEX_LOCK_PI), NAMED(FUTEX_UNLOCK_PI), NAMED(FUTEX_WAIT_BITSET),
    NAMED(FUTEX_WAKE_BITSET), {0},
};
static const Constant futex_flags[] = {
    NAMED(FUTEX_PRIVATE_FLAG), NAMED(FUTEX_CLOCK_REALTIME), {0},
};
static const Constant clone_flags[] = {
    NAMED(CLONE_VM), NAMED(CLONE_FS), NAMED(CLONE_FILES), NAMED(CLONE_SIGHAND), NAMED(CLONE_PIDFD),
    NAMED(CLONE_VFORK), NAMED(CLONE_PARENT), NAMED(CLONE_THREAD), NAMED(CLONE_NEWNS),
    NAMED(CLONE_SYSVSEM), NAMED(CLONE_SETTLS), NAMED(CLONE_PARENT_SETTID),
    NAMED(CLONE_CHILD_CLEARTID), NAMED(CLONE_CHILD_SETTID), NAMED(CLONE_NEWUSER),
    NAMED(CLONE_NEWPID), NAMED(CLONE_NEWNET), {0},
};
static const Constant clone_signals[] = {
    NAMED(SIGCHLD), {0},
};
static const Constant epoll_commands[] = {
    NAMED(EPOLL_CTL_ADD), NAMED(EPOLL_CTL_DEL), NAMED(EPOLL_CTL_MOD), {0},
};
static const Constant folders[] = {
    NAMED(AT_FDCWD), {0},
};
// clang-format on

// The bits of `mask` hold one of `choices`, and the others are flags.
static const struct {
    const Constant *flags, *choices;
    uint32_t mask;
} meanings[] = {
    [FORM_FOLDER] = {NULL, folders, UINT32_MAX},
    [FORM_OPEN_FLAGS] = {open_flags, open_modes, O_ACCMODE},
    [FORM_DESCRIPTOR_FLAGS] = {open_flags},
    [FORM_AT_FLAGS] = {at_flags},
    [FORM_ACCESS] = {access_modes},
    [FORM_WHENCE] = {NULL, whences, UINT32_MAX},
    [FORM_FCNTL] = {NULL, fcntl_commands, UINT32_MAX},
    [FORM_PROTECTION] = {protections},
    [FORM_MAP_FLAGS] = {map_flags},
    [FORM_ADVICE] = {NULL, advice, UINT32_MAX},
    [FORM_DOMAIN] = {NULL, domains, UINT32_MAX},
    [FORM_SOCKET_TYPE] = {socket_flags, socket_types, 0xf},
    [FORM_MESSAGE_FLAGS] = {message_flags},
    [FORM_FUTEX] = {futex_flags, futex_commands, 0x7f},
    [FORM_CLONE_FLAGS] = {clone_flags, clone_signals, CSIGNAL},
    [FORM_EPOLL] = {NULL, epoll_commands, UINT32_MAX},
};

static void put_choice(Buffer *out, const Constant *choice, uint32_t value)
{
    while (choice->name && choice->value != value)
        choice++;
    if (choice->name)
        buffer_put_text(out, choice->name);
    else
        buffer_put_format(out, "%d", (int)value);
}

static void put_constants(Buffer *out, int letter, uint32_t value)
{
    size_t start = buffer_size(out);
    if (meanings[letter].choices)
        put_choice(out, meanings[letter].choices, value & meanings[letter].mask);
    uint32_t left = value & ~meanings[letter].mask;
    for (const Constant *flag = meanings[letter].flags; flag && flag->name; flag++) {
        if (flag->value ? (left & flag->value) != flag->value : value != 0)
            continue;
        buffer_put_format(out, "%s%s", buffer_size(out) > start ? "|" : "", flag->name);
        left &= ~flag->value;
    }
    if (left || buffer_size(out) == start)
        buffer_put_format(out, "%s%#x", buffer_size(out) > start ? "|" : "", left);
}

void syscall_put_number(Buffer *out, int letter, uint64_t value)
{
    if ((size_t)letter < COUNT_OF(meanings) && (meanings[letter].flags || meanings[letter].choices))
        put_constants(out, letter, (uint32_t)value);
    else if (letter == FORM_SIGNAL && sigabbrev_np((int)value))
        buffer_put_format(out, "SIG%s", sigabbrev_np((int)value));
    else if (letter == FORM_INT || letter == FORM_SIGNAL)
        buffer_put_format(out, "%d", (int)value);
    else if (letter == FORM_LONG)
        buffer_put_format(out, "%" PRId64, (int64_t)value);
    else if (letter == FORM_SIZE)
        buffer_put_format(out, "%" PRIu64, value);
    else if (letter == FORM_MODE || letter == FORM_NEW_MODE)
        buffer_put_format(out, "%#o", (unsigned)(uint16_t)value);
    else if (value || letter == FORM_BITS)
        buffer_put_format(out, "%#" PRIx64, value);
    else
        buffer_put_text(out, "NULL");
}
