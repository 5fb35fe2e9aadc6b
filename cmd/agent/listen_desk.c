#include "cmd/agent/listen_desk.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"

enum { MOST_WAITING = 16, TURN_POLL_MS = 100 };

_Static_assert((int)MOST_WAITING < (int)MOST_OPEN_REQUESTS, "the web view needs one too");
_Static_assert((int)MOST_WAITING < (int)MOST_CONNECTIONS, "other routes must stay in reach");

static Error *explain_hangup(void)
{
    return error_with_code(EINVAL, "the client has hung up; keep the connection open both ways");
}

static Error *await_answer(const Desk *desk, const HttpRequest *client, WorkerRequest request,
                           Window *window)
{
    AUTO_CLOSE int answers = -1;
    TRY(request_send(desk->worker, request, &answers));
    struct pollfd ends[] = {
        {client->socket, POLLRDHUP}, {answers, POLLIN}, {desk->closing, POLLIN}};
    // A worker that is stopped, or cannot start, neither answers nor closes the socket.
    enum { GRACE_SECONDS = 20 };
    uint64_t patience = request.duration + GRACE_SECONDS * NS_PER_SECOND;
    if (TEMP_FAILURE_RETRY(poll(ends, COUNT_OF(ends), (int)(patience / NS_PER_MS))) < 0)
        return error_from_errno(errno, "cannot wait for the recorder");
    if (ends[0].revents)
        return explain_hangup();
    if (ends[1].revents)
        return request_receive(answers, window);
    return error_with_code(EBUSY, "%s",
                           ends[2].revents ? "the agent is ending; ask again once it is back"
                                           : "the recorder does not answer; see the agent's log");
}

Error *desk_ask(Desk *desk, const HttpRequest *client, WorkerRequest request, Window *window)
{
    *window = (Window){.fd = -1};
    Error *error = desk->waiting++ < MOST_WAITING
                       ? await_answer(desk, client, request, window)
                       : error_with_code(EBUSY,
                                         "%d profiles are being taken already; ask again when one "
                                         "is done",
                                         MOST_WAITING);
    desk->waiting--;
    return error;
}

static bool take_turn(Desk *desk)
{
    uint64_t until = clock_ns(CLOCK_REALTIME) + TURN_POLL_MS * NS_PER_MS;
    struct timespec deadline = timespec_of(until);
    return pthread_mutex_timedlock(&desk->turn, &deadline) == 0;
}

Error *desk_work(Desk *desk, const HttpRequest *client, DeskJob *job, void *context)
{
    do {
        if (http_is_abandoned(client))
            return explain_hangup();
    } while (!take_turn(desk));
    Error *error = job(context);
    malloc_trim(0);
    pthread_mutex_unlock(&desk->turn);
    return error;
}
