#include "capture/recorder.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>

#include "capture/attachment.h"
#include "capture/census.h"
#include "capture/descriptors.h"
#include "capture/destination.h"
#include "capture/flight.h"
#include "capture/late_runtime.h"
#include "capture/pausing.h"
#include "capture/perf_drain.h"
#include "capture/proc_news.h"
#include "capture/ptrace_sampler.h"
#include "capture/reception.h"
#include "capture/syscall_events.h"
#include "capture/syscall_stops.h"
#include "capture/tracer.h"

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
    SyscallEvents syscalls;
    Sink sink;
    Guests guests;
    WallLog wall;
    Reception reception;
    PerfDrain drain;
    Attachment attachment;
    Pausing pausing;
    Flight flight;
    uint64_t saved_snapshots;
    Tracer tracer;
    PtraceSampler sampler;
    Buffer command;
    struct utsname system;
    VECTOR(struct pollfd) watched; // the rings of samples come before those of changes
    size_t urgent_count;           // all but the last
    uint64_t now, deadline, next_tick, next_flush;
    bool had_changes;
    TraceEnd end;
    bool has_survivors, has_finished;
};

void recorder_destroy(Recorder *recorder)
{
    if (!recorder)
        return;
    tracer_free(&recorder->tracer);
    ptrace_sampler_free(&recorder->sampler);
    perf_drain_free(&recorder->drain);
    attachment_free(&recorder->attachment);
    reception_close(&recorder->reception);
    guests_close(&recorder->guests);
    wall_log_free(&recorder->wall);
    syscall_events_close(&recorder->syscalls);
    sink_free(&recorder->sink);
    flight_free(&recorder->flight);
    perf_session_close(&recorder->session);
    target_free(&recorder->target);
    destination_close(&recorder->destination);
    buffer_free(&recorder->command);
    vector_free(&recorder->watched);
    free(recorder);
}

static size_t sampled_event_count(const RecordOptions *options)
{
    return options->frequency ? 1 + options->events.count : 0;
}

static Error *open_events(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    TracerClient stops = syscall_stops_client(&recorder->guests.syscalls, &options->syscalls);
    if (options->sampler == SAMPLER_PTRACE) {
        TRY(ptrace_sampler_open(&recorder->sampler, &recorder->tracer, &recorder->sink,
                                options->frequency));
        return options->syscalls.is_on ? tracer_add_client(&recorder->tracer, stops) : NULL;
    }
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
                           .scope = options->command ? NULL : &options->scope,
                           .with_switches = options->with_wall ||
                                            (options->calls.is_on && !options->calls.only_counts),
                           .with_switch_stacks = options->with_wall};
    if (pausing_holds_at_start(&options->moment, options->starts_paused))
        request.held_count = sampled_event_count(options);
    TRY(syscall_events_open(&recorder->syscalls, &options->syscalls, request));
    if (syscall_events_are_missing(&recorder->syscalls, &options->syscalls)) {
        request.with_switches = options->with_wall; // or each stop would show as [off cpu]
        TRY(tracer_add_client(&recorder->tracer, stops));
    }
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
    recorder->drain.syscalls = &recorder->syscalls.session;
    recorder->drain.sink = &recorder->sink;
    recorder->drain.guests = &recorder->guests;
    recorder->drain.only_pid = options->no_inherit ? (uint32_t)recorder->target.pid : 0;
    recorder->drain.scope = &options->scope;
    recorder->drain.ends_at_exec = options->ends_at_exec;
    const SharedMemory *memory = &recorder->guests.memory;
    const Meeting *meeting = &recorder->reception.meeting;
    const int first[] = {[WATCH_SIGNALS] = recorder->target.signals,
                         [WATCH_TARGET] = recorder->target.handle,
                         [WATCH_DOORBELL] = memory->session ? memory->bell : -1,
                         [WATCH_VISITORS] = meeting->is_open ? meeting->events : -1};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        TRY(vector_push(&recorder->watched, (struct pollfd){first[i], POLLIN, 0}));
    VECTOR_EACH (stream, &recorder->syscalls.session.streams)
        TRY(vector_push(&recorder->watched, (struct pollfd){stream->fd, POLLIN, 0}));
    for (int has_samples = 1; has_samples >= 0; has_samples--) {
        recorder->urgent_count = recorder->watched.count;
        VECTOR_EACH (stream, &recorder->session.streams)
            if ((stream->kind != RING_CHANGES) == has_samples)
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
    recorder->reception.admits_nobody = scope_is_wide(&options->scope);
    Error *error = reception_open(&recorder->reception, &recorder->guests, &plan);
    return needs_runtime(options) || options->starts_paused ? error : error_tolerate(error);
}

static Error *start_sources(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    if (options->with_wall && recorder->session.streams.count)
        wall_source_start(&recorder->guests.wall, &recorder->wall, &recorder->session);
    TRY(syscall_events_start_log(&recorder->syscalls, &options->syscalls, options->command,
                                 &recorder->guests));
    if (options->heap_interval)
        TRY(guests_start_heap(&recorder->guests, options->heap_interval));
    if (needs_runtime(options) && !options->pid)
        TRY(call_source_start(&recorder->guests.calls, &options->calls,
                              options->heap_interval != 0));
    recorder->pausing = (Pausing){&recorder->guests, &recorder->session, &recorder->target,
                                  sampled_event_count(options)};
    return pausing_start(&recorder->pausing, &options->moment, options->starts_paused);
}

static Error *describe_write_failure(const Recorder *recorder, Error *cause)
{
    return destination_explain(recorder->options->path, cause);
}

static TraceEnd describe_end(Target *target);

// A stream can take only one trace, and so gets it at the end.
static Error *save_snapshot(void *context)
{
    Recorder *recorder = context;
    recorder->saved_snapshots = recorder->guests.snapshot_count;
    TraceEnd end = describe_end(&recorder->target);
    const char *path = recorder->destination.path;
    return path ? flight_save(&recorder->flight, path, &end) : NULL;
}

static void bound_trace(Recorder *recorder)
{
    const MomentOptions *options = &recorder->options->moment;
    recorder->sink.size_limit = options->last ? 0 : options->most_bytes;
    if (!options->last)
        return;
    flight_start(&recorder->flight, &recorder->sink, options);
    destination_drop_draft(&recorder->destination);
    recorder->reception.save = save_snapshot;
    recorder->reception.save_context = recorder;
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
    if (recorder->options->with_wall)
        TRY(wall_log_start(&recorder->wall, &recorder->sink));
    TRY(scope_describe(&recorder->options->scope, &recorder->command));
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
                 (recorder->options->sampler == SAMPLER_PTRACE ? TRACE_WITHOUT_PERF : 0) |
                 (recorder->options->no_inherit ? TRACE_CHILDREN_LEFT_OUT : 0),
        .stack_bytes = recorder->session.plan.stack_bytes,
        .recorder = DPROF_VERSION,
        .architecture = ARCHITECTURE_NAME,
        .host = recorder->system.nodename,
        .kernel = recorder->system.release,
        .command = buffer_bytes(&recorder->command),
    };
    uint64_t start = recorder->now = recording.start_time, duration = recorder->options->duration;
    recorder->deadline = duration ? start + recorder->options->moment.delay + duration : UINT64_MAX;
    recorder->next_tick = start + TICK;
    recorder->next_flush = start + FLUSH_INTERVAL;
    bound_trace(recorder);
    Error *error = sink_start(&recorder->sink, recorder->destination.fd, &recording);
    return describe_write_failure(recorder, error ? error : start_sources(recorder));
}

static Error *take_target(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    if (!options->command)
        return target_attach(&recorder->target, &options->scope, !options->no_inherit);
    TRY(target_spawn(&recorder->target, options->command, recorder->reception.settings,
                     options->path && strcmp(options->path, "-") == 0,
                     options->syscalls.with_seccomp ? &options->syscalls.choice : NULL));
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
    descriptors_allow_more();
    TRY(target_keep_signal(&recorder->target, options->moment.pause_signal));
    object_survive_truncation();
    TRY(open_reception(recorder));
    TRY(open_events(recorder));
    TRY(prepare_to_drain(recorder));
    TRY(start_trace(recorder));
    return tracer_start(&recorder->tracer, &recorder->target, &recorder->drain,
                        !options->no_inherit);
}

Error *recorder_launch(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    if (options->command)
        return target_release(&recorder->target, options->command[0]);
    // In this order, whatever /proc does not yet show is reported by the kernel, and samples do
    // not pile up while /proc is read.
    perf_session_start(&recorder->session, false);
    TRY(census_take(&recorder->sink, &options->scope, !options->no_inherit));
    perf_session_start(&recorder->session, true);
    perf_session_start(&recorder->syscalls.session, true);
    perf_session_start(&recorder->syscalls.session, false);
    if (options->duration && scope_is_wide(&options->scope))
        recorder->deadline += clock_ns(CLOCK_MONOTONIC) - recorder->now;
    uint64_t started = clock_ns(CLOCK_MONOTONIC);
    TRY(attachment_begin(&recorder->attachment, &recorder->guests, (uint32_t)recorder->target.pid));
    if (options->invites_runtime)
        TRY(late_runtime_invite(&recorder->guests, &options->scope, recorder->reception.name.text));
    return wall_source_adopt(&recorder->guests.wall, started);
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

static Error *warn_of(Sink *sink, Error *failure)
{
    Error *error = failure ? sink_warn(sink, "%s", error_message(failure)) : NULL;
    error_free(failure);
    return error;
}

static Error *tick(Recorder *recorder, ProgressHandler *handler, void *context)
{
    uint64_t now = recorder->now;
    recorder->next_tick += (now - recorder->next_tick) / TICK * TICK + TICK;
    if (now >= recorder->next_flush) {
        TraceEarlier *earlier = &recorder->sink.recap.earlier;
        if (flight_is_on(&recorder->flight))
            target_read_times(&recorder->target, &earlier->user_time, &earlier->system_time);
        TRY(ptrace_sampler_flush(&recorder->sampler));
        TRY(guests_flush(&recorder->guests, now));
        TRY(sink_flush(&recorder->sink, now));
        TRY(guests_resume(&recorder->guests));
        recorder->next_flush = recorder->next_tick - TICK + FLUSH_INTERVAL;
    }
    TRY(perf_session_catch_up(&recorder->session));
    TRY(perf_session_catch_up(&recorder->syscalls.session));
    // These are the program's own, which may be too many to write each.
    if (flight_is_on(&recorder->flight) &&
        recorder->saved_snapshots != recorder->guests.snapshot_count)
        TRY(warn_of(&recorder->sink, save_snapshot(recorder)));
    // Only a parent can ask once the process has ended.
    if (target_is_attached(&recorder->target))
        target_read_times(&recorder->target, &recorder->end.user_time, &recorder->end.system_time);
    RecordProgress progress = recorder_progress(recorder);
    if (handler)
        handler(context, &progress);
    return NULL;
}

static Error *drain(Recorder *recorder)
{
    TRY(tracer_serve(&recorder->tracer));
    return recorder->session.streams.count   ? perf_drain(&recorder->drain)
           : tracer_is_on(&recorder->tracer) ? proc_news_drain(&recorder->guests)
                                             : attachment_drain(&recorder->attachment);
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
    if (recorder->pausing.delay_end)
        timeout = SMALLER(timeout, LARGER(recorder->pausing.delay_end, now) - now);
    timeout = SMALLER(timeout, wall_source_patience(&recorder->guests.wall, now));
    if (heap->interval)
        timeout = SMALLER(timeout, LARGER(heap->next_resident, now) - now);
    timeout = SMALLER(timeout, tracer_patience(&recorder->tracer, now));
    timeout = SMALLER(timeout, ptrace_sampler_patience(&recorder->sampler, now));
    TRY(wait_for_work(recorder, timeout, &recorder->had_changes));
    TRY(drain(recorder));
    if (flight_is_on(&recorder->flight) && recorder->reception.meeting.visitors.count)
        TRY(ptrace_sampler_flush(&recorder->sampler)); // for a snapshot
    TRY(reception_answer(&recorder->reception, &recorder->guests, recorder->destination.path));
    if (sink_has_chores(sink))
        TRY(sink_do_chore(sink));
    recorder->now = clock_ns(CLOCK_MONOTONIC);
    TRY(heap_source_poll(heap, recorder->now));
    TRY(pausing_attend(&recorder->pausing, recorder->now));
    TRY(ptrace_sampler_poll(&recorder->sampler));
    if (flight_attend(&recorder->flight))
        recorder->next_tick = recorder->next_flush = recorder->now;
    return recorder->now < recorder->next_tick ? NULL : tick(recorder, handler, context);
}

Error *recorder_step(Recorder *recorder, ProgressHandler *handler, void *context)
{
    return describe_write_failure(recorder, step(recorder, handler, context));
}

bool recorder_is_done(const Recorder *recorder)
{
    return recorder->target.has_ended || recorder->target.is_interrupted ||
           recorder->now >= recorder->deadline || recorder->drain.has_ended ||
           trace_is_nearly_full(recorder->sink.writer);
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
        count += can_tell && entry->pid != (uint32_t)recorder->target.pid &&
                 !scope_names(&recorder->options->scope, entry->pid);
    return count;
}

static Error *finish(Recorder *recorder)
{
    // First, or the events of threads that start from now on would count as lost.
    if (recorder->guests.memory.session)
        recorder->guests.memory.session->heap_interval = 0;
    perf_session_stop(&recorder->session);
    perf_session_stop(&recorder->syscalls.session);
    TRY(drain(recorder));
    recorder->end = describe_end(&recorder->target);
    TRY(ptrace_sampler_settle(&recorder->sampler, recorder->end.time));
    tracer_leave(&recorder->tracer);
    TRY(perf_drain_finish(&recorder->drain));
    TRY(guests_finish(&recorder->guests, recorder->end.time));
    TRY(wall_source_settle(&recorder->guests.wall, recorder->end.time));
    TRY(wall_log_flush(&recorder->wall, true));
    recorder->has_survivors = count_survivors(recorder) != 0;
    if (recorder->has_survivors)
        TRY(sink_note(&recorder->sink, RECORD_SURVIVORS_NOTE));
    if (recorder->options->pid)
        TRY(census_explain_cuts(&recorder->sink));
    if (recorder->options->invites_runtime)
        TRY(late_runtime_review(&recorder->sink, &recorder->options->scope));
    if (trace_is_nearly_full(recorder->sink.writer) && !recorder->target.has_ended)
        recorder->end.flags |= TRACE_SIZE_REACHED;
    return sink_finish(&recorder->sink, &recorder->end);
}

// The command may run on for long, and should not pay for events that nobody reads.
static void close_sources(Recorder *recorder)
{
    syscall_events_close(&recorder->syscalls);
    tracer_leave(&recorder->tracer);
    perf_session_close(&recorder->session);
    reception_close(&recorder->reception);
    guests_close(&recorder->guests);
    deep_stacks_free(&recorder->sink.deep);
    keeper_free(&recorder->sink.keeper);
    space_free(&recorder->sink.space);
}

Error *recorder_finish(Recorder *recorder)
{
    Error *error = describe_write_failure(recorder, finish(recorder));
    recorder->has_finished = true;
    close_sources(recorder);
    return error;
}

Error *recorder_write_stretch(Recorder *recorder, int fd)
{
    if (recorder->has_finished)
        return flight_write(&recorder->flight, fd, NULL);
    TRY(ptrace_sampler_flush(&recorder->sampler));
    TRY(guests_flush(&recorder->guests, recorder->now));
    TRY(sink_publish(&recorder->sink));
    TraceEnd end = describe_end(&recorder->target);
    return flight_write(&recorder->flight, fd, &end);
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
    error = flight_finish(&recorder->flight, &recorder->destination, error);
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
    const Flight *flight = &recorder->flight;
    return (RecordProgress){
        .elapsed = now - sink->recording.start_time,
        .file_size = flight_is_on(flight) ? flight->size : trace_bytes_written(sink->writer),
        .is_paused = sink->is_paused,
        .is_delayed = recorder->pausing.delay_end != 0,
        .is_full = recorder->end.flags & TRACE_SIZE_REACHED,
        .kept_stretch = flight->has_dropped ? flight->saved_stretch : 0,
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
        .lost_switches = recorder->drain.lost_switches,
        .syscalls = recorder->guests.syscalls.count,
        .lost_syscalls = recorder->guests.syscalls.lost,
        .syscalls_by_ptrace = recorder->guests.syscalls.tracing.tracer == TRACE_BY_PTRACE,
        .warnings = &sink->warnings,
    };
}

int recorder_wait(Recorder *recorder)
{
    target_wait(&recorder->target);
    return recorder->target.status;
}
