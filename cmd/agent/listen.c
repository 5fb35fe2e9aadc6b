#include "cmd/agent/listen.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/descriptors.h"
#include "cmd/agent/listen_pprof.h"
#include "cmd/agent/listen_view.h"

#define PPROF_FOLDER "debug/pprof"
#define WRONG_NAME                                                                               \
    "without a token, the agent does not answer to that name; use its address or localhost, or " \
    "start it with --listen-token and send the token"

enum {
    LARGEST_BODY = 256 << 10, // some 17,000 addresses for `symbol`
    TIDY_MS = 5000,
    RESUBSCRIBE_MS = 100,
    DRAIN_SECONDS = 3,
};

typedef struct {
    Desk desk;
    WebView *view;
} Routes;

static Error *handle(void *context, const HttpRequest *request, HttpResponse *response)
{
    Routes *routes = context;
    const char *path = request->path;
    if (strncmp(path, PPROF_FOLDER "/", strlen(PPROF_FOLDER "/")) == 0)
        return listen_answer_pprof(&routes->desk, path + strlen(PPROF_FOLDER "/"), request,
                                   response);
    if (strcmp(path, PPROF_FOLDER) != 0)
        return web_view_answer(routes->view, request, response);
    response->status = HTTP_FOUND;
    buffer_put_text(&response->location, "pprof/");
    return NULL;
}

// Until a signal comes. The subscription ends with each worker, and is made again with the next.
static void keep_windows(Routes *routes, int signals)
{
    AUTO_CLOSE int answers = -1;
    uint32_t recorder = 0;
    for (uint64_t tidied = 0;;) {
        struct pollfd ends[] = {{signals, POLLIN}, {answers, POLLIN}};
        poll(ends, COUNT_OF(ends), answers < 0 ? RESUBSCRIBE_MS : TIDY_MS);
        if (ends[0].revents)
            return;
        if (answers < 0) {
            recorder++;
            error_free(
                request_send(routes->desk.worker, (WorkerRequest){REQUEST_WINDOWS}, &answers));
        } else if (ends[1].revents) {
            Window window;
            if (log_failure(LEVEL_DEBUG, request_receive(answers, &window)))
                file_close(&answers);
            else
                log_failure(LEVEL_WARNING, web_view_add(routes->view, window, recorder));
        }
        if (clock_ns(CLOCK_MONOTONIC) - tidied >= TIDY_MS * NS_PER_MS) {
            web_view_tidy(routes->view);
            tidied = clock_ns(CLOCK_MONOTONIC);
        }
    }
}

static void announce(const Server *server, const ListenOptions *options)
{
    log_message(LEVEL_NOTICE, "listening at %s", server_url(server));
    if (!server_is_loopback(server) && !options->token)
        log_message(LEVEL_WARNING,
                    "whoever can reach %s can read the service's profiles, code and command "
                    "line; set DPROF_LISTEN_TOKEN, or listen on 127.0.0.1",
                    server_url(server));
}

static Error *serve(const AgentConfig *config, int worker, uint32_t pid)
{
    // Otherwise each connection's thread keeps an arena, and large blocks raise the threshold.
    enum { MAP_THRESHOLD = 128 << 10 };
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, MAP_THRESHOLD);
    descriptors_allow_more(); // each window has one, and another for each page that shows it
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &ending, NULL);
    AUTO_CLOSE int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    AUTO_CLOSE int closing = eventfd(0, EFD_CLOEXEC);
    if (signals < 0 || closing < 0)
        return error_from_errno(errno, "cannot start the listener");

    Routes routes = {{config, worker, pid, closing, .turn = PTHREAD_MUTEX_INITIALIZER}};
    SCOPED(web_view_release) WebView *view = NULL;
    TRY(web_view_open(&routes.desk, &view));
    routes.view = view;
    SCOPED(server_release) Server *server = NULL;
    TRY(server_open(&(ServerOptions){config->listen.address, .password = config->listen.token,
                                     .wrong_name = WRONG_NAME, .error_mark = "X-Go-Pprof",
                                     .largest_body = LARGEST_BODY, .handle = handle,
                                     .context = &routes},
                    &server));
    TRY(server_start(server));
    announce(server, &config->listen);
    keep_windows(&routes, signals);
    eventfd_write(closing, 1);
    if (!server_drain(server, DRAIN_SECONDS * NS_PER_SECOND))
        log_message(LEVEL_NOTICE, "the listener is ending with requests unanswered");
    return NULL;
}

bool listen_run(const AgentConfig *config, int worker, uint32_t pid)
{
    return !log_failure(LEVEL_ERROR, serve(config, worker, pid));
}
