#include "cmd/top_feed.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "cmd/record_sampler.h"

typedef struct {
    uint64_t time, file;
} Request;

typedef struct {
    bool has_ended;
    char failure[1024];
} Answer;

static void answer(const Feed *feed, bool has_ended, const Error *failure)
{
    Answer message = {has_ended};
    snprintf(message.failure, sizeof message.failure, "%s", failure ? error_message(failure) : "");
    send(feed->channel, &message, sizeof message, MSG_NOSIGNAL);
}

static Error *fill(Recorder *recorder, int fd)
{
    if (ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_from_errno(errno, "cannot write a temporary trace");
    return recorder_write_stretch(recorder, fd);
}

static void wait_until(const Feed *feed, uint64_t time)
{
    uint64_t left = time - SMALLER(time, clock_ns(CLOCK_MONOTONIC));
    poll(&(struct pollfd){feed->channel, POLLIN, 0}, 1, (int)(left / NS_PER_MS));
}

// Returns once the browser has gone.
static Error *serve(const Feed *feed, Recorder *recorder)
{
    Request request = {0};
    bool is_asked = false, has_ended = false, has_told_end = false;
    for (;;) {
        ssize_t size = recv(feed->channel, &request, sizeof request, has_ended ? 0 : MSG_DONTWAIT);
        if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
            return has_ended ? NULL : recorder_finish(recorder); // which lets traced threads go
        is_asked |= size == sizeof request;
        if (!has_ended) {
            TRY(recorder_step(recorder, NULL, NULL));
            has_ended = recorder_is_done(recorder);
            if (has_ended)
                TRY(recorder_finish(recorder));
            if (has_ended && !recorder_progress(recorder).command_ended)
                return error_new("the recorder was told to stop; start dprof top again");
        }
        // A frozen browser goes on asking, and is kept to its pace.
        if (is_asked && has_told_end)
            wait_until(feed, request.time);
        if (is_asked && (has_ended || clock_ns(CLOCK_MONOTONIC) >= request.time)) {
            has_told_end = has_ended;
            TRY(fill(recorder, feed->files[request.file]));
            answer(feed, has_ended, NULL);
            is_asked = false;
        }
    }
}

static _Noreturn void become_recorder(const Feed *feed, RecordOptions *options)
{
    setpgid(0, 0); // out of reach of Ctrl-Z, and of a Ctrl-C that is meant for the editor
    signal(SIGTTOU, SIG_IGN); // from there it may have to tell of its sampler
    Recorder *recorder = NULL;
    Error *error = record_sampler_create(options, false, &recorder);
    if (!error)
        error = recorder_launch(recorder);
    if (!error) {
        answer(feed, false, NULL);
        error = serve(feed, recorder);
    }
    recorder_destroy(recorder);
    if (error)
        answer(feed, true, error);
    // Closing with a request unread would reset the connection, and lose the answer.
    for (Request request; recv(feed->channel, &request, sizeof request, 0) > 0;)
        continue;
    _exit(error ? EXIT_FAILURE : EXIT_SUCCESS);
}

Error *feed_open(Feed *feed, RecordOptions *options)
{
    for (size_t i = 0; i < COUNT_OF(feed->files); i++)
        if ((feed->files[i] = memfd_create("trace", MFD_CLOEXEC)) < 0)
            return error_from_errno(errno, "cannot make a temporary file");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(errno, "cannot start the recorder");
    pid_t pid = fork();
    int code = errno;
    feed->channel = ends[pid == 0];
    close(ends[pid != 0]);
    if (pid < 0)
        return error_from_errno(code, "cannot start the recorder");
    if (pid == 0)
        become_recorder(feed, options);
    feed->recorder = pid;
    return feed_receive(feed, &(bool){0});
}

void feed_close(Feed *feed)
{
    file_close(&feed->channel);
    for (size_t i = 0; i < COUNT_OF(feed->files); i++)
        file_close(&feed->files[i]);
    if (!feed->recorder)
        return;
    kill(feed->recorder, SIGTERM); // which only cuts its wait short
    kill(feed->recorder, SIGCONT);
    TEMP_FAILURE_RETRY(waitpid(feed->recorder, NULL, 0));
}

void feed_ask(const Feed *feed, uint64_t time)
{
    // A recorder that has gone shows as the channel's end.
    send(feed->channel, &(Request){time, !feed->shown}, sizeof(Request), MSG_NOSIGNAL);
}

Error *feed_receive(const Feed *feed, bool *has_ended)
{
    Answer message;
    if (TEMP_FAILURE_RETRY(recv(feed->channel, &message, sizeof message, 0)) != sizeof message)
        return error_new("the recorder was killed; start dprof top again");
    *has_ended = message.has_ended;
    return *message.failure ? error_new("%s", message.failure) : NULL;
}
