#include "capture/meeting.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "space/proc.h"

enum { MOST_VISITORS = 64 };

MeetingName meeting_make_name(void)
{
    uint64_t number;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) != sizeof number)
        number = clock_ns(CLOCK_REALTIME);
    MeetingName name;
    snprintf(name.text, sizeof name.text, "%d.%016" PRIx64, getpid(), number);
    return name;
}

static bool watch(const Meeting *meeting, int fd)
{
    return epoll_ctl(meeting->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN}) == 0;
}

Error *meeting_open(Meeting *meeting, const char *name)
{
    *meeting = (Meeting){true, socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                         epoll_create1(EPOLL_CLOEXEC)};
    struct sockaddr_un address;
    socklen_t size = meeting_address(name, &address);
    if (bind(meeting->listener, (struct sockaddr *)&address, size) == 0 &&
        listen(meeting->listener, SOMAXCONN) == 0 && watch(meeting, meeting->listener))
        return NULL;
    int code = errno;
    meeting_close(meeting);
    return error_from_errno(code, "cannot open the recorder's socket");
}

void meeting_close(Meeting *meeting)
{
    if (!meeting->is_open)
        return;
    VECTOR_EACH (visitor, &meeting->visitors)
        close(visitor->fd);
    vector_free(&meeting->visitors);
    file_close(&meeting->listener);
    file_close(&meeting->events);
    meeting->is_open = false;
}

static void drop_visitor(Meeting *meeting, size_t index)
{
    Visitor *visitor = &meeting->visitors.items[index];
    // Closing would not do, if a copy of the descriptor lives on.
    epoll_ctl(meeting->events, EPOLL_CTL_DEL, visitor->fd, NULL);
    close(visitor->fd);
    memmove(visitor, visitor + 1, (--meeting->visitors.count - index) * sizeof *visitor);
}

Error *meeting_receive(Meeting *meeting)
{
    // Anyone may connect, so those who never ask must not keep others out.
    if (meeting->visitors.count == MOST_VISITORS)
        drop_visitor(meeting, 0);
    TRY(vector_reserve(&meeting->visitors, MOST_VISITORS));
    for (int fd;
         meeting->visitors.count < MOST_VISITORS &&
         (fd = accept4(meeting->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        Visitor visitor = {fd};
        socklen_t size = sizeof visitor.peer;
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &visitor.peer, &size) == 0 &&
            watch(meeting, fd))
            TRY(vector_push(&meeting->visitors, visitor));
        else
            close(fd);
    }
    for (size_t i = meeting->visitors.count; i-- > 0;) {
        Visitor *visitor = &meeting->visitors.items[i];
        ssize_t size = recv(visitor->fd, &visitor->request, sizeof visitor->request, 0);
        visitor->has_asked = size == sizeof visitor->request;
        visitor->request.label[sizeof visitor->request.label - 1] = '\0';
        if (!visitor->has_asked && (size >= 0 || errno != EAGAIN))
            drop_visitor(meeting, i);
    }
    return NULL;
}

void meeting_give_descriptor(const Visitor *visitor, int fd)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof fd)];
    } control = {.room = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    sendmsg(visitor->fd, &message, MSG_NOSIGNAL);
}

void meeting_answer(const Visitor *visitor, const MeetingAnswer *answer)
{
    send(visitor->fd, answer, sizeof *answer, MSG_NOSIGNAL);
}

void meeting_dismiss(Meeting *meeting)
{
    for (size_t i = meeting->visitors.count; i-- > 0;)
        if (meeting->visitors.items[i].has_asked)
            drop_visitor(meeting, i);
}

// Anyone can listen under such a name. Root also believes the process's own user.
static bool may_be_recorder(const struct ucred *peer, uint32_t pid)
{
    return peer->uid == geteuid() || (geteuid() == 0 && peer->uid == proc_read_origin(pid).user);
}

// Returns 0, ETIMEDOUT if the recorder is silent, or ESRCH if it is not the one.
static int ask(const char *name, const MeetingRequest *request, MeetingAnswer *answer)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = 5};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct sockaddr_un address;
    struct ucred peer;
    socklen_t address_size = meeting_address(name, &address), peer_size = sizeof peer;
    if (connect(fd, (struct sockaddr *)&address, address_size) != 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0 ||
        !may_be_recorder(&peer, request->pid) ||
        send(fd, request, sizeof *request, MSG_NOSIGNAL) < 0)
        return ESRCH;
    ssize_t size = recv(fd, answer, sizeof *answer, 0);
    answer->label[sizeof answer->label - 1] = '\0';
    answer->trace_path[sizeof answer->trace_path - 1] = '\0';
    answer->failure[sizeof answer->failure - 1] = '\0';
    return size == sizeof *answer ? 0 : size < 0 && errno == EAGAIN ? ETIMEDOUT : ESRCH;
}

Error *meeting_ask_for_snapshot(uint32_t pid, const char *label, MeetingAnswer *answer)
{
    MeetingRequest request = {MEETING_SNAPSHOT, pid};
    if (strlen(label) >= sizeof request.label)
        return error_new("the label is too long; give at most %zu bytes", sizeof request.label - 1);
    memcpy(request.label, label, strlen(label));
    if (kill((pid_t)pid, 0) != 0 && errno == ESRCH)
        return error_new("there is no process %u; check the id", pid);
    SCOPED(buffer_free) Buffer sockets = {0};
    TRY(file_read_all("/proc/net/unix", &sockets));
    char *rest = (char *)buffer_text(&sockets);
    TRY(buffer_check(&sockets));
    bool one_is_silent = false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *path = strstr(line, " @" MEETING_PREFIX);
        bool is_listening = strstr(line, " 00010000 ") != NULL;
        int code = path && is_listening ? ask(path + strlen(" @" MEETING_PREFIX), &request, answer)
                                        : ESRCH;
        if (!code)
            return NULL;
        one_is_silent |= code == ETIMEDOUT;
    }
    if (one_is_silent)
        return error_new("a recorder does not answer; if it is stopped, let it continue");
    return error_new("no recorder of yours is recording process %u; start it with 'dprof record "
                     "--last 30s -p %u', or for its heap 'dprof record --heap -- COMMAND'",
                     pid, pid);
}
