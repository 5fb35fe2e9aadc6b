#include "capture/recorder.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>

#include "capture/attachment.h"
#include "capture/destination.h"
#include "capture/perf_drain.h"
#include "capture/reception.h"
#include "capture/target.h"

static const uint64_t TICK = 250 * NS_PER_MS; // progress, and the longest wait
static const uint64_t FLUSH_INTERVAL = 1000 * NS_PER_MS;
// Changes come in bursts, so after one the next are left to gather for a moment.
static const uint64_t CHANGE_PAUSE = 2 * NS_PER_MS;
static const uint64_t PROMPT_PAUSE = 500 * NS_PER_US;

enum { WATCH_SIGNALS, WATCH_TARGET, WATCH_DOORBELL, WATCH_VISITORS, WATCH_FIRST_RING };

struct Recorder {
    const RecordOptions *options;
    Destination destination;
    Target target;
    PerfSession session;
    Sink sink;
    Guests guests;
    Reception reception;
    PerfDrain drain;
    Attachment attachment;
    Buffer command;
    struct utsname system;
    VECTOR(struct pollfd) watched; // the rings of samples come before those of changes
    size_t urgent_count;           // all but the last
    uint64_t now, deadline, next_tick, next_flush;
    bool had_changes;
    TraceEnd end;
    bool has_survivors;
};

void recorder_destroy(Recorder *recorder)
{
    if (!recorder)
        return;
    perf_drain_free(&recorder->drain);
    attachment_free(&recorder->attachment);
    reception_close(&recorder->reception);
    guests_close(&recorder->guests);
    sink_free(&recorder->sink);
    perf_session_close(&recorder->session);
    target_free(&recorder->target);
    destination_close(&recorder->destination);
    buffer_free(&recorder->command);
    vector_free(&recorder->watched);
    free(recorder);
}

// There is one for each event on each CPU, and one for each file that the target maps.
static void allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static Error *open_events(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    AUTO_VECTOR VECTOR(EventSpec) events = {0};
    TRY(vector_resize(&events, 1));
    TRY(event_parse("cpu-clock", events.items));
    memcpy(events.items->name, "cpu", sizeof "cpu");
    VECTOR_EACH (event, &options->events)
        TRY(vector_push(&events, *event));
    PerfRequest request = {recorder->target.pid,
                           events.items,
                           options->frequency ? events.count : 0,
                           options->frequency,
                           .follow_children = !options->no_inherit,
                           .is_running = options->pid != 0,
                           .with_switches = options->calls.is_on && !options->calls.only_counts};
    Error *error = perf_session_open(&recorder->session, &request);
    if (!error || options->frequency || !options->pid)
        return error;
    perf_session_close(&recorder->session);
    return error_tolerate(error);
}

static Error *prepare_to_drain(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    recorder->drain.session = &recorder->session;
    recorder->drain.sink = &recorder->sink;
    recorder->drain.guests = &recorder->guests;
    recorder->drain.only_pid = options->no_inherit ? (uint32_t)recorder->target.pid : 0;
    recorder->drain.ends_at_exec = options->ends_at_exec;
    const SharedMemory *memory = &recorder->guests.memory;
    const Meeting *meeting = &recorder->reception.meeting;
    const int first[] = {[WATCH_SIGNALS] = recorder->target.signals,
                         [WATCH_TARGET] = recorder->target.handle,
                         [WATCH_DOORBELL] = memory->session ? memory->bell : -1,
                         [WATCH_VISITORS] = meeting->is_open ? meeting->events : -1};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        TRY(vector_push(&recorder->watched, (struct pollfd){first[i], POLLIN, 0}));
    for (int has_samples = 1; has_samples >= 0; has_samples--) {
        recorder->urgent_count = recorder->watched.count;
        VECTOR_EACH (stream, &recorder->session.streams)
            if (stream->has_samples == has_samples)
                TRY(vector_push(&recorder->watched, (struct pollfd){stream->fd, POLLIN, 0}));
    }
    return NULL;
}

static bool needs_runtime(const RecordOptions *options)
{
    return options->heap_interval || options->calls.is_on;
}

static Error *open_reception(Recorder *recorder)
{
    enum { USUAL_RING = 256 << 10, BUSY_RING = 2 << 20 };
    const RecordOptions *options = recorder->options;
    bool is_busy =
        options->heap_interval == 1 || (options->calls.is_on && !options->calls.only_counts);
    SharedMemoryPlan plan = {is_busy ? BUSY_RING : USUAL_RING,
                             options->no_inherit ? (uint32_t)recorder->target.pid : 0};
    recorder->guests.sink = &recorder->sink;
    Error *error = reception_open(&recorder->reception, &recorder->guests, &plan);
    return needs_runtime(options) || options->starts_paused ? error : error_tolerate(error);
}

static Error *start_sources(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    if (options->heap_interval)
        TRY(guests_start_heap(&recorder->guests, options->heap_interval));
    if (needs_runtime(options) && !options->pid)
        TRY(call_source_start(&recorder->guests.calls, &options->calls,
                              options->heap_interval != 0));
    if (!options->starts_paused)
        return NULL;
    recorder->guests.memory.session->is_paused = true;
    TaskMoment start = {(uint32_t)recorder->target.pid, 0, recorder->sink.recording.start_time};
    return guests_set_paused(&recorder->guests, start, true);
}

static Error *describe_write_failure(const Recorder *recorder, Error *cause)
{
    if (!cause || error_code(cause) == ENOMEM)
        return cause;
    const char *path = recorder->options->path;
    if (!path)
        return error_wrap(cause, "cannot write a temporary trace");
    Error *error =
        error_new("cannot write %s: %s; %s, or choose another place with -o",
                  strcmp(path, "-") == 0 ? "standard output" : path, error_message(cause),
                  error_code(cause) == EPIPE ? "keep its reader running" : "make room");
    error_free(cause);
    return error;
}

static Error *start_trace(Recorder *recorder)
{
    VECTOR_EACH (event, &recorder->session.events) {
        const EventSpec *spec = &event->spec;
        uint64_t frequency = event_is_clock(spec) ? NS_PER_SECOND / spec->period : spec->frequency;
        TRY(vector_push(&recorder->sink.metrics,
                        (TraceMetric){spec->name, spec->unit, frequency, spec->period}));
    }
    if (recorder->options->calls.is_on && !recorder->sink.metrics.count)
        TRY(vector_push(&recorder->sink.metrics, (TraceMetric){"cpu", UNIT_NANOSECONDS}));
    if (recorder->options->pid)
        TRY(error_tolerate(proc_read_command((uint32_t)recorder->target.pid, &recorder->command)));
    for (char **word = recorder->options->command; word && *word; word++)
        buffer_put(&recorder->command, *word, strlen(*word) + 1);
    TRY(buffer_check(&recorder->command));
    uname(&recorder->system);
    const PerfSession *session = &recorder->session;
    bool with_kernel = session->events.count && session->events.items->with_kernel;
    TraceRecording recording = {
        .start_time = clock_ns(CLOCK_MONOTONIC),
        .start_unix_time = clock_ns(CLOCK_REALTIME),
        .flags = (with_kernel ? TRACE_KERNEL_SAMPLED : 0) |
                 (recorder->options->no_inherit ? TRACE_CHILDREN_LEFT_OUT : 0),
        .stack_bytes = recorder->session.plan.stack_bytes,
        .recorder = DPROF_VERSION,
        .architecture = ARCHITECTURE_NAME,
        .host = recorder->system.nodename,
        .kernel = recorder->system.release,
        .command = buffer_bytes(&recorder->command),
    };
    uint64_t start = recorder->now = recording.start_time, duration = recorder->options->duration;
    recorder->deadline = duration ? start + duration : UINT64_MAX;
    recorder->next_tick = start + TICK;
    recorder->next_flush = start + FLUSH_INTERVAL;
    Error *error = sink_start(&recorder->sink, recorder->destination.fd, &recording);
    return describe_write_failure(recorder, error ? error : start_sources(recorder));
}

static Error *take_target(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    if (options->pid)
        return target_attach(&recorder->target, options->pid, !options->no_inherit);
    TRY(target_spawn(&recorder->target, options->command, recorder->reception.settings,
                     options->path && strcmp(options->path, "-") == 0));
    recorder->target.counts_children = !options->no_inherit;
    return NULL;
}

Error *recorder_create(const RecordOptions *options, Recorder **result)
{
    TRY(ALLOCATE(result, 1));
    Recorder *recorder = *result;
    recorder->options = options;
    recorder->target = NO_TARGET;
    recorder->destination.fd = -1;
    TRY(reception_prepare(&recorder->reception, needs_runtime(options) && !options->pid));
    TRY(destination_open(&recorder->destination, options->path));
    // Limits and signals change only after the fork, so the target keeps its own.
    TRY(take_target(recorder));
    allow_more_descriptors();
    object_survive_truncation();
    TRY(open_reception(recorder));
    TRY(open_events(recorder));
    TRY(prepare_to_drain(recorder));
    return start_trace(recorder);
}

Error *recorder_launch(Recorder *recorder)
{
    if (!recorder->options->pid)
        return target_release(&recorder->target, recorder->options->command[0]);
    // In this order, whatever /proc does not yet show is reported by the kernel.
    perf_session_start(&recorder->session);
    return attachment_begin(&recorder->attachment, &recorder->guests,
                            (uint32_t)recorder->target.pid);
}

static Error *wait_for_work(Recorder *recorder, uint64_t timeout, bool *had_changes)
{
    struct pollfd *watched = recorder->watched.items;
    size_t count = *had_changes ? recorder->urgent_count : recorder->watched.count;
    if (*had_changes)
        timeout = SMALLER(timeout, CHANGE_PAUSE);
    *had_changes = false;
    struct timespec limit = {(time_t)(timeout / NS_PER_SECOND), (long)(timeout % NS_PER_SECOND)};
    if (ppoll(watched, count, &limit, NULL) <= 0)
        return NULL;
    for (size_t i = WATCH_FIRST_RING; i < count; i++) {
        *had_changes |= i >= recorder->urgent_count && (watched[i].revents & POLLIN);
        // The kernel lets go of a process that gains privileges, though it lives on.
        if (watched[i].revents & (POLLHUP | POLLERR))
            watched[i].fd = -1;
    }
    if (watched[WATCH_SIGNALS].revents || watched[WATCH_TARGET].revents)
        target_attend(&recorder->target);
    if (watched[WATCH_DOORBELL].revents)
        eventfd_read(watched[WATCH_DOORBELL].fd, &(eventfd_t){0});
    return watched[WATCH_VISITORS].revents ? meeting_receive(&recorder->reception.meeting) : NULL;
}

static Error *tick(Recorder *recorder, ProgressHandler *handler, void *context)
{
    uint64_t now = recorder->now;
    recorder->next_tick += (now - recorder->next_tick) / TICK * TICK + TICK;
    if (now >= recorder->next_flush) {
        TRY(guests_flush(&recorder->guests, now));
        TRY(sink_flush(&recorder->sink, now));
        TRY(guests_resume(&recorder->guests));
        recorder->next_flush = recorder->next_tick - TICK + FLUSH_INTERVAL;
    }
    // Only a parent can ask once the process has ended.
    if (target_is_attached(&recorder->target))
        target_read_times(&recorder->target, &recorder->end.user_time, &recorder->end.system_time);
    RecordProgress progress = recorder_progress(recorder);
    if (handler)
        handler(context, &progress);
    return NULL;
}

static Error *step(Recorder *recorder, ProgressHandler *handler, void *context)
{
    Sink *sink = &recorder->sink;
    HeapSource *heap = &recorder->guests.heap;
    uint64_t now = recorder->now;
    uint64_t timeout =
        sink_has_chores(sink) ? 0 : SMALLER(recorder->next_tick, recorder->deadline) - now;
    if (sink_wants_prompt_drain(sink, now))
        timeout = SMALLER(timeout, PROMPT_PAUSE);
    if (heap->interval)
        timeout = SMALLER(timeout, LARGER(heap->next_resident, now) - now);
    TRY(wait_for_work(recorder, timeout, &recorder->had_changes));
    TRY(recorder->session.streams.count ? perf_drain(&recorder->drain)
                                        : attachment_drain(&recorder->attachment));
    TRY(reception_answer(&recorder->reception, &recorder->guests, recorder->destination.path));
    if (sink_has_chores(sink))
        TRY(sink_do_chore(sink));
    recorder->now = clock_ns(CLOCK_MONOTONIC);
    TRY(heap_source_poll(heap, recorder->now));
    return recorder->now < recorder->next_tick ? NULL : tick(recorder, handler, context);
}

Error *recorder_step(Recorder *recorder, ProgressHandler *handler, void *context)
{
    return describe_write_failure(recorder, step(recorder, handler, context));
}

bool recorder_is_done(const Recorder *recorder)
{
    return recorder->target.has_ended || recorder->target.is_interrupted ||
           recorder->now >= recorder->deadline || recorder->drain.has_ended;
}

static TraceEnd describe_end(Target *target)
{
    TraceEnd end = {.time = clock_ns(CLOCK_MONOTONIC)};
    target_read_times(target, &end.user_time, &end.system_time);
    if (!target->has_ended || target_is_attached(target))
        return end;
    end.flags = TRACE_TARGET_EXITED | (target->was_killed ? TRACE_TARGET_KILLED : 0);
    end.exit_status = (uint64_t)target->status;
    end.peak_rss = (uint64_t)target->usage.ru_maxrss * 1024;
    return end;
}

static size_t count_survivors(const Recorder *recorder)
{
    // With changes lost, the end of a process may just have gone unseen.
    bool can_tell = recorder->target.has_ended && !recorder->drain.lost_changes;
    size_t count = 0;
    VECTOR_EACH (entry, &recorder->sink.space.processes)
        count += can_tell && entry->pid != (uint32_t)recorder->target.pid;
    return count;
}

static Error *finish(Recorder *recorder)
{
    // First, or the events of threads that start from now on would count as lost.
    if (recorder->guests.memory.session)
        recorder->guests.memory.session->heap_interval = 0;
    perf_session_stop(&recorder->session);
    recorder->end = describe_end(&recorder->target);
    if (!recorder->session.streams.count)
        TRY(attachment_drain(&recorder->attachment));
    TRY(perf_drain_finish(&recorder->drain));
    TRY(guests_finish(&recorder->guests, recorder->end.time));
    recorder->has_survivors = count_survivors(recorder) != 0;
    if (recorder->has_survivors)
        TRY(sink_note(&recorder->sink, RECORD_SURVIVORS_NOTE));
    return sink_finish(&recorder->sink, &recorder->end);
}

// The command may run on for long, and should not pay for events that nobody reads.
static void close_sources(Recorder *recorder)
{
    perf_session_close(&recorder->session);
    reception_close(&recorder->reception);
    guests_close(&recorder->guests);
    keeper_free(&recorder->sink.keeper);
    space_free(&recorder->sink.space);
}

Error *recorder_finish(Recorder *recorder)
{
    Error *error = describe_write_failure(recorder, finish(recorder));
    close_sources(recorder);
    return error;
}

Error *recorder_run(Recorder *recorder, ProgressHandler *handler, void *context)
{
    Error *error = destination_commit(&recorder->destination, true);
    while (!error && !recorder_is_done(recorder))
        error = recorder_step(recorder, handler, context);
    if (error)
        close_sources(recorder);
    else
        error = recorder_finish(recorder);
    // A reader of the trace should not wait for the command.
    destination_close(&recorder->destination);
    return error;
}

Reception *recorder_reception(Recorder *recorder)
{
    return &recorder->reception;
}

Guests *recorder_guests(Recorder *recorder)
{
    return &recorder->guests;
}

int recorder_trace_descriptor(const Recorder *recorder)
{
    return recorder->destination.fd;
}

RecordProgress recorder_progress(const Recorder *recorder)
{
    const Sink *sink = &recorder->sink;
    uint64_t now = recorder->end.time ? recorder->end.time : clock_ns(CLOCK_MONOTONIC);
    return (RecordProgress){
        .elapsed = now - sink->recording.start_time,
        .file_size = trace_bytes_written(sink->writer),
        .samples = sink->totals.samples,
        .lost = sink->totals.lost,
        .truncated = sink->totals.truncated,
        .throttled = sink->totals.throttled,
        .kernel_sampled = sink->recording.flags & TRACE_KERNEL_SAMPLED,
        .stack_bytes = (uint32_t)sink->recording.stack_bytes,
        .user_time = recorder->end.user_time,
        .system_time = recorder->end.system_time,
        .has_survivors = recorder->has_survivors,
        .command_ended = recorder->target.has_ended,
        .allocated_bytes = (uint64_t)recorder->guests.heap.log.allocated.bytes,
        .peak_bytes = (uint64_t)recorder->guests.heap.log.highest_ever,
        .lost_heap_events = sink->totals.lost_heap_events,
        .calls = recorder->guests.calls.log.count,
        .lost_call_events = sink->totals.lost_call_events,
        .warnings = &sink->warnings,
    };
}

int recorder_wait(Recorder *recorder)
{
    target_wait(&recorder->target);
    return recorder->target.status;
}
