// Takes the target, opens the sources that the options ask for, and starts the trace.
#include "capture/census.h"
#include "capture/descriptors.h"
#include "capture/late_runtime.h"
#include "capture/recorder_state.h"
#include "capture/syscall_stops.h"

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
    excerpts_free(&recorder->excerpts);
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

// Whether its events start with the command's exec.
static bool sees_exec(const RecordOptions *options)
{
    return options->is_held || (options->command && !options->scope.pids.count);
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
                           .scope = sees_exec(options) ? NULL : &options->scope,
                           .spares_memory = options->is_continuous,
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
                         [WATCH_VISITORS] = meeting->is_open ? meeting->events : -1,
                         [WATCH_CALLER] = -1};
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
    recorder->guests.heap.log.keeps_totals = options->keeps_heap_totals;
    recorder->guests.heap.service = options->is_continuous ? &options->scope : NULL;
    if (options->heap_interval)
        TRY(guests_start_heap(&recorder->guests, options->heap_interval));
    if (needs_runtime(options) && options->command)
        TRY(call_source_start(&recorder->guests.calls, &options->calls,
                              options->heap_interval != 0));
    recorder->pausing = (Pausing){&recorder->guests, &recorder->session, &recorder->target,
                                  sampled_event_count(options)};
    return pausing_start(&recorder->pausing, &options->moment, options->starts_paused);
}

static void bound_trace(Recorder *recorder)
{
    const MomentOptions *options = &recorder->options->moment;
    recorder->sink.size_limit = options->last ? 0 : options->most_bytes;
    if (recorder->options->is_continuous)
        excerpts_start(&recorder->excerpts, &recorder->sink);
    if (!options->last)
        return;
    flight_start(&recorder->flight, &recorder->sink, options);
    destination_drop_draft(&recorder->destination);
    recorder->reception.save = recorder_save_snapshot;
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
    if (!recorder->options->command)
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
    Error *error = sink_start(&recorder->sink, recorder->destination.file.fd, &recording);
    return destination_explain(recorder->options->path, error ? error : start_sources(recorder));
}

static Error *take_target(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    if (!options->command || options->scope.pids.count) {
        TRY(target_attach(&recorder->target, &options->scope, !options->no_inherit));
        recorder->target.is_held = options->is_held;
        recorder->target.ignores_signals = options->is_continuous;
        return NULL;
    }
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
    recorder->destination = NO_DESTINATION;
    TRY(reception_prepare(&recorder->reception, options->name,
                          needs_runtime(options) && !options->scope.pids.count));
    if (!options->is_continuous)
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
    if (options->is_held)
        return NULL;
    if (sees_exec(options))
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
