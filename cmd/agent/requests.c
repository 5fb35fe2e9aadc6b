#include "cmd/agent/requests.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/agent/packet.h"

typedef struct {
    int code; // 0 comes with the trace's descriptor
    Window window;
} Answer;

static Error *explain(int code)
{
    const char *text = code == EBUSY     ? "too many requests are open; try again in a moment"
                       : code == ENODATA ? "allocations are not recorded; choose another --preset"
                       : code == EPIPE   ? "the recorder is not running; see the agent's log"
                                         : "the recorder could not write the trace; see the log";
    return error_with_code(code, "%s", text);
}

Error *request_send(int worker, WorkerRequest request, int *answers)
{
    int ends[2];
    *answers = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(errno, "cannot reach the recorder");
    AUTO_CLOSE int far_end = ends[1];
    // The least that the kernel allows, which is room for a few answers.
    setsockopt(far_end, SOL_SOCKET, SO_SNDBUF, &(int){0}, sizeof(int));
    if (packet_send(worker, &request, sizeof request, far_end)) {
        *answers = ends[0];
        return NULL;
    }
    int code = errno;
    close(ends[0]);
    return explain(code == EAGAIN ? EBUSY : EPIPE);
}

Error *request_receive(int answers, Window *window)
{
    Answer answer;
    int fd;
    *window = (Window){.fd = -1};
    if (!packet_receive(answers, 0, &answer, sizeof answer, &fd))
        return explain(EPIPE);
    if (fd < 0)
        return explain(answer.code ? answer.code : EBUSY);
    *window = answer.window;
    window->fd = fd;
    return NULL;
}

bool request_take(int requests, WorkerRequest *request, int *answers)
{
    while (packet_receive(requests, MSG_DONTWAIT, request, sizeof *request, answers))
        if (*answers >= 0)
            return true;
    return false;
}

bool request_answer(int answers, const Window *window)
{
    Answer answer = {.window = *window};
    return packet_send(answers, &answer, sizeof answer, window->fd) || errno == EAGAIN;
}

void request_refuse(int answers, int code)
{
    packet_send(answers, &(Answer){code}, sizeof(Answer), -1);
}
