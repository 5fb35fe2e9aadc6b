#include "runtime/join.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "abi/meeting.h"
#include "runtime/system.h"

#define MEMFD_PREFIX "/memfd:" MEETING_PREFIX

// Whoever shares the session can read this process's stacks.
static bool is_trusted(uid_t user)
{
    return user == 0 || user == (uid_t)system_call(SYS_geteuid);
}

// Any session will do for an empty name.
static int open_through_proc(long recorder, const char *name)
{
    char path[64], target[96] = "";
    snprintf(path, sizeof path, "/proc/%ld/fd/%d", recorder, MEETING_SESSION_FD);
    system_call(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    struct stat link = {0};
    if (strncmp(target, MEMFD_PREFIX, strlen(MEMFD_PREFIX)) != 0 ||
        strncmp(target + strlen(MEMFD_PREFIX), name, strlen(name)) != 0 ||
        system_call(SYS_newfstatat, AT_FDCWD, path, &link, AT_SYMLINK_NOFOLLOW) != 0 ||
        !is_trusted(link.st_uid))
        return -1;
    return (int)system_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

int join_receive_descriptor(int connection)
{
    char byte;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    long size;
    do
        size = system_call(SYS_recvmsg, connection, &message, MSG_CMSG_CLOEXEC);
    while (size == -EINTR);
    int fd = -1;
    if (size > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

void join_set_patience(int connection, int seconds)
{
    struct timeval patience = {.tv_sec = seconds};
    system_call(SYS_setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    system_call(SYS_setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

int join_send_request(const char *name, const MeetingRequest *request, int seconds)
{
    int connection = (int)system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -1;
    join_set_patience(connection, seconds);
    struct sockaddr_un address;
    socklen_t address_size = meeting_address(name, &address), peer_size = sizeof(struct ucred);
    struct ucred peer = {0};
    bool has_asked =
        system_call(SYS_connect, connection, &address, address_size) == 0 &&
        system_call(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 &&
        is_trusted(peer.uid) &&
        system_call(SYS_sendto, connection, request, sizeof *request, MSG_NOSIGNAL) > 0;
    if (!has_asked)
        system_call(SYS_close, connection);
    return has_asked ? connection : -1;
}

static int ask_at_socket(const char *name)
{
    int connection = join_send_request(name, &(MeetingRequest){MEETING_JOIN}, 2);
    int fd = join_receive_descriptor(connection);
    system_call(SYS_close, connection);
    return fd;
}

int join_by_name(const char *name)
{
    // The first way needs no answer and crosses network namespaces; the second crosses users.
    int fd = open_through_proc(strtol(name, NULL, 10), name);
    return fd >= 0 ? fd : ask_at_socket(name);
}

static long parent_of(long pid)
{
    char text[128] = "";
    snprintf(text, sizeof text, "/proc/%ld/stat", pid);
    long fd = system_call(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    system_call(SYS_read, fd, text, sizeof text - 1);
    system_call(SYS_close, fd);
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > strlen(") S ")
               ? strtol(name_end + strlen(") S "), NULL, 10)
               : 0;
}

int join_by_ancestry(void)
{
    int fd = -1;
    for (long pid = system_call(SYS_getppid); pid > 0 && fd < 0; pid = parent_of(pid))
        fd = open_through_proc(pid, "");
    return fd;
}
