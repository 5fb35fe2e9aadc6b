#include "cmd/agent/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "capture/runtime_file.h"
#include "capture/shared_memory.h"
#include "cmd/agent/packet.h"
#include "cmd/agent/requests.h"
#include "formats/trace/writer.h"
#include "space/proc.h"

// In seconds that the supervisor has counted, since the clock also runs while all are frozen.
enum { LONGEST_HOLD = 5, LONGEST_SILENCE = 30, LONGEST_STANDSTILL = 3, LONGEST_FAREWELL = 4 };

// The recording bears the supervisor's id, and the supervisor holds its descriptors, so that the
// service's environment stays right from one worker to the next.
static Error *offer_runtime(AgentRecording *recording, bool preloads)
{
    AUTO_FREE char *path = NULL;
    TRY(runtime_file_find(&path));
    recording->runtime = open(path, O_RDONLY | O_CLOEXEC);
    shared_memory_place_descriptor(&recording->runtime, MEETING_RUNTIME_FD);
    if (!preloads)
        return NULL;
    TRY(runtime_file_preload_setting(path, &recording->settings[0]));
    return memory_format(&recording->settings[1], MEETING_VARIABLE "=%s", recording->name.text);
}

Error *recording_prepare(AgentRecording *recording, const AgentConfig *config, Service *service)
{
    *recording = (AgentRecording){
        config,        service,       {"worker"},           -1, {-1, -1}, meeting_make_name(),
        .runtime = -1, .session = -1, .begun.window.fd = -1};
    bool preloads = service && config->record.heap_interval;
    log_failure(preloads ? LEVEL_ERROR : LEVEL_DEBUG,
                error_wrap(offer_runtime(recording, preloads), "allocations are not recorded"));
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, recording->requests) != 0)
        return error_from_errno(errno, "cannot connect the agent's processes");
    return NULL;
}

void recording_free(AgentRecording *recording)
{
    while (recording->waiting_count)
        recording_drop_window(recording);
    for (size_t i = 0; i < COUNT_OF(recording->settings); i++)
        free(recording->settings[i]);
    int *all[] = {&recording->channel, &recording->requests[0], &recording->requests[1],
                  &recording->runtime, &recording->session,     &recording->begun.window.fd};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        file_close(all[i]);
}

static bool is_helper(uint32_t pid, const Child *helpers, size_t helper_count)
{
    for (size_t i = 0; i < helper_count; i++)
        if (pid == (uint32_t)helpers[i].pid)
            return true;
    return false;
}

// The service, then its orphans, which have come to the supervisor, and all their descendants.
static Error *list_family(pid_t service, const Child *helpers, size_t helper_count, IdVector *pids)
{
    AUTO_VECTOR IdVector children = {0};
    TRY(vector_push(pids, (uint32_t)service));
    TRY(proc_list_children((uint32_t)getpid(), &children));
    VECTOR_EACH (child, &children)
        if (*child != (uint32_t)service && !is_helper(*child, helpers, helper_count))
            TRY(vector_push(pids, *child));
    for (size_t i = 0; i < pids->count; i++)
        TRY(proc_list_children(pids->items[i], pids));
    return NULL;
}

static bool exists(uint32_t pid)
{
    char state = proc_read_status(proc_find_live_thread(pid)).state;
    return state && state != 'Z';
}

// Those of -p. At first all must be there; later an id may be another's, so none is tried again.
static Error *list_named(const AgentRecording *recording, IdVector *pids)
{
    VECTOR_EACH (pid, &recording->config->record.scope.pids)
        if (!recording->was_ever_ready || exists(*pid))
            TRY(vector_push(pids, *pid));
    return NULL;
}

static WorkerPlan plan_work(const AgentRecording *recording, IdVector pids, int supervisor)
{
    const AgentConfig *config = recording->config;
    WorkerPlan plan = {config->record, config->period,         recording->next_sequence,
                       supervisor,     recording->requests[1], recording->failed_to_start};
    RecordOptions *record = &plan.record;
    record->scope.pids = pids;
    record->scope.is_loose = recording->service || recording->was_ever_ready;
    record->pid = !recording->service && pids.count ? (pid_t)*pids.items : 0;
    record->is_continuous = true;
    record->is_held = recording->service && recording->service->is_held;
    record->name = recording->name.text;
    if (recording->service && !recording->settings[1])
        record->heap_interval = 0;
    record->invites_runtime = record->heap_interval && !record->is_held && pids.count;
    record->keeps_heap_totals = config->listen.address != NULL;
    return plan;
}

static void give_up_start(AgentRecording *recording)
{
    file_close(&recording->channel);
    recording->failed_to_start = true;
    recording->is_over |= !recording->service && !recording->was_ever_ready;
    if (recording->service)
        service_release(recording->service);
    // Nobody would answer them before the next worker.
    WorkerRequest request;
    for (int answers; request_take(recording->requests[1], &request, &answers);)
        close(answers);
}

void recording_start_worker(AgentRecording *recording, const Child *helpers, size_t helper_count)
{
    AUTO_VECTOR IdVector pids = {0};
    int ends[2] = {-1, -1};
    Error *error = recording->service
                       ? list_family(recording->service->pid, helpers, helper_count, &pids)
                       : list_named(recording, &pids);
    if (!error && !pids.count && !scope_is_wide(&recording->config->record.scope)) {
        recording->is_over = true;
        return;
    }
    if (!error && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        error = error_from_errno(errno, "cannot start the agent's worker");
    recording->channel = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    recording->is_ready = recording->is_tracer = recording->is_dismissed = recording->was_killed =
        false;
    recording->silent_seconds = recording->still_seconds = 0;
    recording->folder = folder_for_recording(&recording->config->folder);
    if (log_failure(LEVEL_ERROR, error)) {
        child_put_off(&recording->worker);
    } else if (child_start(&recording->worker, recording->config, far_end,
                           recording->requests[1])) {
        WorkerPlan plan = plan_work(recording, pids, far_end);
        _exit(worker_run(&plan) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (!recording->worker.pid)
        give_up_start(recording);
}

void recording_drop_window(AgentRecording *recording)
{
    close(recording->waiting->window.fd);
    memmove(recording->waiting, recording->waiting + 1,
            --recording->waiting_count * sizeof *recording->waiting);
}

static void add_window(AgentRecording *recording, Window window)
{
    if (recording->waiting_count == MOST_WAITING_WINDOWS) {
        log_message(LEVEL_ERROR,
                    "a window is dropped (%zu so far), because they come faster than they can be "
                    "named; choose a longer period with -u",
                    ++recording->dropped_count);
        recording_drop_window(recording);
    }
    recording->waiting[recording->waiting_count++] = (WaitingWindow){window, recording->folder};
}

static void see_ready(AgentRecording *recording, int session)
{
    recording->session = session;
    shared_memory_place_descriptor(&recording->session, MEETING_SESSION_FD);
    log_message(LEVEL_NOTICE,
                recording->was_ever_ready ? "profiling has resumed" : "profiling has started");
    recording->is_ready = recording->was_ever_ready = true;
    recording->failed_to_start = false;
    if (recording->service)
        service_release(recording->service);
}

void recording_take_news(AgentRecording *recording)
{
    WorkerNews news;
    for (int fd; packet_receive(recording->channel, MSG_DONTWAIT, &news, sizeof news, &fd);) {
        news.window.fd = fd;
        recording->is_tracer = news.is_tracer;
        if (!recording->is_dismissed)
            recording->silent_seconds = 0;
        file_close(&recording->begun.window.fd);
        if (news.kind == NEWS_READY) {
            see_ready(recording, fd);
            continue;
        }
        recording->next_sequence = news.window.sequence + 1;
        if (news.kind == NEWS_BEGUN)
            recording->begun = news;
        else if (fd >= 0)
            add_window(recording, news.window);
    }
    // Only when its last word is in may the descriptor go; its end comes as SIGCHLD.
    struct pollfd state = {recording->channel, POLLRDHUP, 0};
    if (poll(&state, 1, 0) > 0 &&
        recv(recording->channel, &news, sizeof news, MSG_PEEK | MSG_DONTWAIT) <= 0)
        file_close(&recording->channel);
}

// The worker writes every second, so little of its last window is missing.
static void salvage_window(AgentRecording *recording)
{
    Window window = recording->begun.window;
    recording->begun.window.fd = -1;
    struct stat status;
    if (fstat(window.fd, &status) != 0)
        return;
    window.end_unix_ns = file_modified_ns(&status);
    uint64_t length = window.end_unix_ns - SMALLER(window.end_unix_ns, window.start_unix_ns);
    if (length < 100 * NS_PER_MS ||
        log_failure(LEVEL_WARNING,
                    trace_append_end(window.fd, &(TraceEnd){recording->begun.start_time + length})))
        close(window.fd);
    else
        add_window(recording, window);
}

void recording_see_worker_end(AgentRecording *recording, int status)
{
    recording_take_news(recording);
    bool has_succeeded = child_see_end(&recording->worker, status, recording->was_killed);
    file_close(&recording->channel);
    file_close(&recording->session);
    salvage_window(recording);
    if (!recording->is_ready)
        give_up_start(recording);
    recording->is_over |= has_succeeded && !recording->is_dismissed;
    child_put_off(&recording->worker);
}

static void dismiss_worker(AgentRecording *recording)
{
    if (!recording->is_dismissed)
        recording->silent_seconds = 0;
    recording->is_dismissed = true;
    shutdown(recording->channel, SHUT_WR);
}

static bool holds_service(const AgentRecording *recording)
{
    return recording->service && recording->service->is_held;
}

static uint64_t longest_silence(const AgentRecording *recording)
{
    const AgentConfig *config = recording->config;
    // The rest of the time is for delivering what it has written.
    if (recording->is_over)
        return LARGER(config->supervisor.exit_timeout / NS_PER_SECOND * 4 / 5, LONGEST_FAREWELL);
    return recording->is_dismissed    ? LONGEST_FAREWELL
           : holds_service(recording) ? LONGEST_HOLD
                                      : config->period / NS_PER_SECOND + LONGEST_SILENCE;
}

// A sound worker runs several times a second, however idle the service is.
static bool keeps_threads_waiting(AgentRecording *recording)
{
    if (!recording->is_tracer)
        return false;
    uint64_t before = recording->cpu_time;
    recording->cpu_time = child_cpu_time(&recording->worker);
    recording->still_seconds =
        before && before == recording->cpu_time ? recording->still_seconds + 1 : 0;
    return recording->still_seconds >= LONGEST_STANDSTILL;
}

void recording_check_worker(AgentRecording *recording)
{
    if (!recording->worker.pid)
        return;
    uint64_t limit = recording->config->supervisor.memory_limit;
    if (!recording->is_dismissed && proc_read_anonymous((uint32_t)recording->worker.pid) > limit) {
        log_message(LEVEL_ERROR,
                    "the agent's worker has outgrown %s, and is replaced; raise --memory-limit",
                    units_format(UNIT_BYTES, (int64_t)limit).text);
        dismiss_worker(recording);
    }
    bool hangs = ++recording->silent_seconds >= longest_silence(recording) ||
                 keeps_threads_waiting(recording);
    if (!hangs || recording->was_killed)
        return;
    log_message(LEVEL_ERROR, "the agent's worker does not answer, and is ended");
    recording->was_killed = true;
    child_signal(&recording->worker, SIGKILL);
    if (holds_service(recording))
        service_release(recording->service);
}

void recording_finish(AgentRecording *recording)
{
    recording->is_over = true;
    dismiss_worker(recording);
}
