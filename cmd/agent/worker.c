#include "cmd/agent/worker.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "capture/excerpts.h"
#include "capture/guests.h"
#include "capture/sampler_choice.h"
#include "cmd/agent/packet.h"
#include "cmd/agent/requests.h"

// A place for a request. It is free while it has no `answers`.
typedef struct {
    int answers;
    RequestKind kind;
    uint64_t end_time;
    Excerpt excerpt; // unless it is for the windows
} OpenRequest;

typedef struct {
    const WorkerPlan *plan;
    Recorder *recorder;
    Excerpts *excerpts;
    int events, timer;
    Excerpt windows[2]; // by the sequence number's last bit
    uint64_t sequence, window_end;
    OpenRequest requests[MOST_OPEN_REQUESTS];
    size_t warnings_logged;
    bool is_dismissed;
} Worker;

#define EACH_REQUEST(request, worker)                                  \
    for (OpenRequest *request = (worker)->requests;                    \
         request < (worker)->requests + MOST_OPEN_REQUESTS; request++) \
        if (request->answers >= 0)

static Error *open_excerpt(Worker *worker, Excerpt *excerpt, ExcerptState state)
{
    *excerpt = (Excerpt){memfd_create("window", MFD_CLOEXEC), state};
    return excerpt->fd < 0 ? error_from_errno(errno, "cannot make a file for a window")
                           : excerpts_add(worker->excerpts, excerpt);
}

static void close_excerpt(Worker *worker, Excerpt *excerpt)
{
    excerpts_remove(worker->excerpts, excerpt);
    file_close(&excerpt->fd);
}

static Window window_of(const Excerpt *excerpt, uint64_t sequence)
{
    return (Window){excerpt->fd, excerpt->start_unix_ns, excerpt->end_unix_ns, sequence};
}

static void close_request(Worker *worker, OpenRequest *request)
{
    close_excerpt(worker, &request->excerpt);
    epoll_ctl(worker->events, EPOLL_CTL_DEL, request->answers, NULL);
    file_close(&request->answers);
}

static bool watch(const Worker *worker, int fd, uint32_t events)
{
    return epoll_ctl(worker->events, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){events, {.fd = fd}}) == 0;
}

// Gives the reason to refuse it, or 0.
static int admit(Worker *worker, WorkerRequest asked, int answers)
{
    if (asked.kind == REQUEST_HEAP && !worker->plan->record.heap_interval)
        return ENODATA;
    OpenRequest *request = worker->requests;
    while (request->answers >= 0)
        if (++request == worker->requests + MOST_OPEN_REQUESTS)
            return EBUSY;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    *request =
        (OpenRequest){answers, asked.kind, now + SMALLER(asked.duration, INT64_MAX - now), {-1}};
    ExcerptState state = asked.kind == REQUEST_HEAP ? EXCERPT_OF_HEAP : EXCERPT_BEGINS;
    if ((asked.kind == REQUEST_WINDOWS ||
         !log_failure(LEVEL_WARNING, open_excerpt(worker, &request->excerpt, state))) &&
        watch(worker, answers, EPOLLRDHUP))
        return 0;
    close_excerpt(worker, &request->excerpt);
    request->answers = -1;
    return EIO;
}

static void take_requests(Worker *worker)
{
    WorkerRequest asked;
    for (int answers; request_take(worker->plan->requests, &asked, &answers);) {
        int refusal = admit(worker, asked, answers);
        if (!refusal)
            continue;
        request_refuse(answers, refusal);
        close(answers);
    }
}

static void take_events(Worker *worker)
{
    struct epoll_event events[MOST_OPEN_REQUESTS];
    for (int i = epoll_wait(worker->events, events, COUNT_OF(events), 0); i-- > 0;) {
        worker->is_dismissed |= events[i].data.fd == worker->plan->supervisor;
        EACH_REQUEST (request, worker)
            if (request->answers == events[i].data.fd)
                close_request(worker, request);
    }
    take_requests(worker);
}

static void tell(const Worker *worker, NewsKind kind, const Excerpt *excerpt, uint64_t sequence)
{
    WorkerNews news = {kind, window_of(excerpt, sequence), recorder_guests(worker->recorder)->limit,
                       worker->plan->record.sampler == SAMPLER_PTRACE};
    if (!packet_send(worker->plan->supervisor, &news, sizeof news, excerpt->fd) &&
        kind == NEWS_FINISHED && errno != EPIPE)
        log_message(LEVEL_WARNING, "a window is dropped, because the agent's first process does "
                                   "not take it; if that is stopped, let it continue");
}

static void hand_on_window(Worker *worker, Excerpt *excerpt, uint64_t sequence)
{
    if (excerpt->failure) {
        log_message(LEVEL_ERROR, "a window is dropped, because it cannot be written: %s",
                    strerror(excerpt->failure));
    } else {
        Window window = window_of(excerpt, sequence);
        tell(worker, NEWS_FINISHED, excerpt, sequence);
        EACH_REQUEST (request, worker)
            if (request->kind == REQUEST_WINDOWS && !request_answer(request->answers, &window))
                close_request(worker, request);
    }
    close_excerpt(worker, excerpt);
}

static void answer_requests(Worker *worker)
{
    EACH_REQUEST (request, worker) {
        if (request->excerpt.state != EXCERPT_DONE)
            continue;
        Window window = window_of(&request->excerpt, 0);
        if (request->excerpt.failure)
            request_refuse(request->answers, EIO);
        else
            request_answer(request->answers, &window);
        close_request(worker, request);
    }
}

static Excerpt *window_at(Worker *worker, uint64_t sequence)
{
    return &worker->windows[sequence % COUNT_OF(worker->windows)];
}

static void set_timer(Worker *worker)
{
    uint64_t time = worker->window_end;
    EACH_REQUEST (request, worker)
        if (request->kind == REQUEST_STRETCH)
            time = SMALLER(time, request->end_time);
    struct itimerspec due = {.it_value = timespec_of(time)};
    timerfd_settime(worker->timer, TFD_TIMER_ABSTIME, &due, NULL);
}

// One cut serves everything that is due.
static Error *attend(Worker *worker)
{
    take_events(worker);
    uint64_t now = clock_ns(CLOCK_MONOTONIC), period = worker->plan->period;
    Excerpt *window = window_at(worker, worker->sequence);
    bool turns = now >= worker->window_end && !worker->is_dismissed, is_due = turns;
    if (turns) {
        window->state = EXCERPT_ENDS;
        worker->window_end += (now - worker->window_end) / period * period + period;
        TRY(open_excerpt(worker, window_at(worker, worker->sequence + 1), EXCERPT_BEGINS));
    }
    EACH_REQUEST (request, worker) {
        if (request->excerpt.state == EXCERPT_OPEN && now >= request->end_time)
            request->excerpt.state = EXCERPT_ENDS;
        is_due |= request->excerpt.fd >= 0 && request->excerpt.state != EXCERPT_OPEN;
    }
    if (is_due)
        TRY(recorder_cut(worker->recorder));
    if (turns) {
        hand_on_window(worker, window, worker->sequence++);
        tell(worker, NEWS_BEGUN, window_at(worker, worker->sequence), worker->sequence);
    }
    answer_requests(worker);
    set_timer(worker);
    return NULL;
}

static void log_warnings(void *context, const RecordProgress *progress)
{
    Worker *worker = context;
    while (worker->warnings_logged + 1 < strings_count(progress->warnings))
        log_message(LEVEL_WARNING, "%s",
                    strings_get(progress->warnings, (StringId)++worker->warnings_logged));
}

// In a new pid namespace with the old /proc, every id would stand for some other process.
static Error *check_proc(void)
{
    char link[32] = "";
    if (readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid())
        return NULL;
    return error_new("/proc is missing, or is that of another pid namespace; mount it anew");
}

static Error *create_recorder(RecordOptions *options, bool is_first, Recorder **recorder)
{
    Error *refusal;
    TRY(check_proc());
    TRY(sampler_choose(options, &refusal));
    Error *error = recorder_create(options, recorder);
    // One event that this machine lacks should not cost the other profiles.
    if (error && options->events.count) {
        Error *cause = error;
        options->events.count = 0;
        recorder_destroy(TAKE(*recorder));
        error = recorder_create(options, recorder);
        log_failure(is_first && !error ? LEVEL_WARNING : LEVEL_DEBUG,
                    error_wrap(cause, "going on without the further events"));
    }
    if (refusal && is_first)
        log_message(
            error ? LEVEL_ERROR : LEVEL_WARNING, "%s%s",
            error ? "" : "sampling with ptrace, which costs more: ", error_message(refusal));
    error_free(refusal);
    return error;
}

static Error *start(Worker *worker, WorkerPlan *plan)
{
    TRY(create_recorder(&plan->record, !plan->next_sequence && !plan->follows_failure,
                        &worker->recorder));
    worker->excerpts = recorder_excerpts(worker->recorder);
    worker->events = epoll_create1(EPOLL_CLOEXEC);
    worker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (!watch(worker, worker->timer, EPOLLIN) || !watch(worker, plan->supervisor, EPOLLIN) ||
        !watch(worker, plan->requests, EPOLLIN))
        return error_from_errno(errno, "cannot wait for the end of a window");
    recorder_watch(worker->recorder, worker->events);
    TRY(recorder_launch(worker->recorder));
    Excerpt *first = window_at(worker, worker->sequence);
    TRY(open_excerpt(worker, first, EXCERPT_BEGINS));
    TRY(recorder_cut(worker->recorder));
    worker->window_end = clock_ns(CLOCK_MONOTONIC) + plan->period;
    set_timer(worker);
    const SharedMemory *memory = &recorder_guests(worker->recorder)->memory;
    tell(worker, NEWS_READY, &(Excerpt){memory->session ? memory->fd : -1}, 0);
    tell(worker, NEWS_BEGUN, first, worker->sequence);
    return NULL;
}

static Error *record(Worker *worker)
{
    Recorder *recorder = worker->recorder;
    while (!worker->is_dismissed && !recorder_is_done(recorder)) {
        TRY(recorder_step(recorder, log_warnings, worker));
        if (recorder_was_woken(recorder))
            TRY(attend(worker));
    }
    TRY(recorder_finish(recorder));
    RecordProgress progress = recorder_progress(recorder);
    log_warnings(worker, &progress);
    if (progress.has_survivors && worker->plan->record.command)
        log_message(LEVEL_WARNING, RECORD_SURVIVORS_NOTE ", or profile it with -p");
    hand_on_window(worker, window_at(worker, worker->sequence), worker->sequence);
    answer_requests(worker);
    return NULL;
}

bool worker_run(WorkerPlan *plan)
{
    Worker worker = {plan, .sequence = plan->next_sequence};
    for (size_t i = 0; i < COUNT_OF(worker.requests); i++)
        worker.requests[i].answers = -1;
    bool has_failed =
        log_failure(plan->follows_failure ? LEVEL_INFO : LEVEL_ERROR,
                    error_wrap(start(&worker, plan), "cannot profile")) ||
        log_failure(LEVEL_ERROR, error_wrap(record(&worker), "the recording has failed"));
    recorder_destroy(worker.recorder);
    return !has_failed;
}
