#include "cmd/agent/packet.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
} Control;

bool packet_send(int socket, void *data, size_t size, int fd)
{
    Control control = {.room = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                             .msg_iovlen = 1,
                             .msg_control = fd < 0 ? NULL : &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

bool packet_receive(int socket, int flags, void *data, size_t size, int *fd)
{
    Control control = {.room = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC));
    *fd = -1;
    if (received >= 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    if (received != (ssize_t)size)
        file_close(fd);
    return received == (ssize_t)size;
}
