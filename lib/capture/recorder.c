// Serves the sources until the recording is over, and ends the trace.
#include "capture/recorder.h"

#include <sys/eventfd.h>

#include "capture/census.h"
#include "capture/late_runtime.h"
#include "capture/proc_news.h"
#include "capture/recorder_state.h"

// Changes come in bursts, so after one the next are left to gather for a moment.
static const uint64_t CHANGE_PAUSE = 2 * NS_PER_MS;
static const uint64_t PROMPT_PAUSE = 500 * NS_PER_US;

static Error *wait_for_work(Recorder *recorder, uint64_t timeout, bool *had_changes)
{
    struct pollfd *watched = recorder->watched.items;
    size_t count = *had_changes ? recorder->urgent_count : recorder->watched.count;
    if (*had_changes)
        timeout = SMALLER(timeout, CHANGE_PAUSE);
    *had_changes = false;
    watched[WATCH_CALLER].revents = 0;
    struct timespec limit = timespec_of(timeout);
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

static TraceEnd describe_end(Recorder *recorder)
{
    Target *target = &recorder->target;
    TraceEnd end = {.time = clock_ns(CLOCK_MONOTONIC)};
    if (recorder->options->is_continuous)
        running_read_family_times(&target->running, &end.user_time, &end.system_time);
    else
        target_read_times(target, &end.user_time, &end.system_time);
    end.flags = target->has_ended && target_is_attached(target) ? TRACE_TARGET_GONE : 0;
    if (!target->has_ended || target_is_attached(target))
        return end;
    end.flags = TRACE_TARGET_EXITED | (target->was_killed ? TRACE_TARGET_KILLED : 0);
    end.exit_status = (uint64_t)target->status;
    end.peak_rss = (uint64_t)target->usage.ru_maxrss * 1024;
    return end;
}

// A stream can take only one trace, and so gets it at the end.
Error *recorder_save_snapshot(void *context)
{
    Recorder *recorder = context;
    recorder->saved_snapshots = recorder->guests.snapshot_count;
    TraceEnd end = describe_end(recorder);
    const char *path = recorder->destination.path;
    return path ? flight_save(&recorder->flight, path, &end) : NULL;
}

static Error *warn_of(Sink *sink, Error *failure)
{
    Error *error = failure ? sink_warn(sink, "%s", error_message(failure)) : NULL;
    error_free(failure);
    return error;
}

static Tally tally_up(const Recorder *recorder, uint64_t now, uint64_t user_time,
                      uint64_t system_time)
{
    const Sink *sink = &recorder->sink;
    return (Tally){
        .elapsed = now - sink->recording.start_time,
        .samples = sink->totals.samples,
        .lost = sink->totals.lost,
        .truncated = sink->totals.truncated,
        .throttled = sink->totals.throttled,
        .calls = recorder->guests.calls.log.count,
        .lost_switches = recorder->drain.lost_switches,
        .lost_changes = recorder->drain.lost_changes,
        .syscalls = recorder->guests.syscalls.count,
        .lost_syscalls = recorder->guests.syscalls.lost,
        .user_time = user_time,
        .system_time = system_time,
    };
}

// After whatever may have begun a segment.
static Error *resume(Recorder *recorder, bool has_begun)
{
    const RecordOptions *options = recorder->options;
    TRY(guests_resume(&recorder->guests));
    // What is traced refers to images and stacks in more ways than a sweep knows.
    return has_begun && !options->calls.is_on && !options->syscalls.is_on
               ? sweep(&recorder->sweeper, &recorder->guests, &recorder->sampler)
               : NULL;
}

static Error *flush(Recorder *recorder)
{
    Sink *sink = &recorder->sink;
    TraceEarlier *earlier = &sink->recap.earlier;
    if (sink->recap.is_on)
        target_read_times(&recorder->target, &earlier->user_time, &earlier->system_time);
    TRY(ptrace_sampler_flush(&recorder->sampler));
    TRY(guests_flush(&recorder->guests, recorder->now));
    uint32_t segment = sink->segment;
    TRY(sink_flush(sink, recorder->now));
    if (sink->segment != segment)
        flight_note_tally(&recorder->flight, tally_up(recorder, recorder->now, earlier->user_time,
                                                      earlier->system_time));
    return resume(recorder, sink->segment != segment);
}

static Error *tick(Recorder *recorder, ProgressHandler *handler, void *context)
{
    uint64_t now = recorder->now;
    recorder->next_tick += (now - recorder->next_tick) / TICK * TICK + TICK;
    if (now >= recorder->next_flush) {
        TRY(flush(recorder));
        recorder->next_flush = recorder->next_tick - TICK + FLUSH_INTERVAL;
    }
    TRY(warn_of(&recorder->sink, perf_session_catch_up(&recorder->session)));
    TRY(warn_of(&recorder->sink, perf_session_catch_up(&recorder->syscalls.session)));
    // These are the program's own, which may be too many to write each.
    if (flight_is_on(&recorder->flight) &&
        recorder->saved_snapshots != recorder->guests.snapshot_count)
        TRY(warn_of(&recorder->sink, recorder_save_snapshot(recorder)));
    // Only a parent can ask once the process has ended.
    if (target_is_attached(&recorder->target) && !recorder->options->is_continuous)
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
    uint64_t next = SMALLER(recorder->next_tick, recorder->deadline); // a cut may have passed it
    uint64_t timeout = sink_has_chores(sink) ? 0 : LARGER(next, now) - now;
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
    return destination_explain(recorder->options->path, step(recorder, handler, context));
}

bool recorder_is_done(const Recorder *recorder)
{
    return recorder->target.has_ended || recorder->target.is_interrupted ||
           recorder->now >= recorder->deadline || recorder->drain.has_ended ||
           trace_is_nearly_full(recorder->sink.writer);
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
    recorder->end = describe_end(recorder);
    TRY(ptrace_sampler_settle(&recorder->sampler, recorder->end.time));
    tracer_leave(&recorder->tracer);
    TRY(perf_drain_finish(&recorder->drain));
    TRY(guests_finish(&recorder->guests, recorder->end.time));
    TRY(wall_source_settle(&recorder->guests.wall, recorder->end.time));
    TRY(wall_log_flush(&recorder->wall, true));
    recorder->has_survivors = count_survivors(recorder) != 0;
    if (recorder->has_survivors)
        TRY(sink_note(&recorder->sink, RECORD_SURVIVORS_NOTE));
    if (recorder->options->scope.pids.count)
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
    Error *error = destination_explain(recorder->options->path, finish(recorder));
    CutTime cut = cut_time_of(recorder->end.time);
    excerpts_end(&recorder->excerpts, EXCERPT_OPEN, NULL, cut);
    excerpts_end(&recorder->excerpts, EXCERPT_ENDS, NULL, cut);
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
    TraceEnd end = describe_end(recorder);
    return flight_write(&recorder->flight, fd, &end);
}

static Error *begin_excerpted_segment(Recorder *recorder, uint64_t time)
{
    TRY(sink_begin_segment(&recorder->sink, time));
    return resume(recorder, true);
}

static Error *write_heap_excerpts(Recorder *recorder, uint64_t time)
{
    Excerpts *excerpts = &recorder->excerpts;
    excerpts->fed = EXCERPT_OF_HEAP;
    TRY(begin_excerpted_segment(recorder, time));
    TRY(heap_log_write_totals(&recorder->guests.heap.log));
    TRY(sink_settle(&recorder->sink));
    excerpts->fed = EXCERPT_OPEN;
    excerpts_end(excerpts, EXCERPT_OF_HEAP, &(TraceEnd){time}, cut_time_of(time));
    return NULL;
}

Error *recorder_cut(Recorder *recorder)
{
    Sink *sink = &recorder->sink;
    Excerpts *excerpts = &recorder->excerpts;
    TRY(drain(recorder));
    TraceEnd end = describe_end(recorder);
    end.time = recorder->guests.limit; // all from before it has been taken, and nothing later
    recorder->now = LARGER(recorder->now, end.time);
    sink->recap.earlier = (TraceEarlier){end.user_time, end.system_time};
    TRY(ptrace_sampler_flush(&recorder->sampler));
    TRY(guests_flush(&recorder->guests, end.time));
    TRY(sink_settle(sink));
    CutTime cut = cut_time_of(end.time);
    excerpts_end(excerpts, EXCERPT_ENDS, &end, cut);
    if (excerpts_have(excerpts, EXCERPT_OF_HEAP))
        TRY(write_heap_excerpts(recorder, end.time));
    excerpts_begin(excerpts, cut);
    return begin_excerpted_segment(recorder, end.time);
}

Excerpts *recorder_excerpts(Recorder *recorder)
{
    return &recorder->excerpts;
}

void recorder_watch(Recorder *recorder, int fd)
{
    recorder->watched.items[WATCH_CALLER].fd = fd;
}

bool recorder_was_woken(const Recorder *recorder)
{
    return recorder->watched.items[WATCH_CALLER].revents;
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
    return recorder->destination.file.fd;
}

RecordProgress recorder_progress(const Recorder *recorder)
{
    const Sink *sink = &recorder->sink;
    uint64_t now = recorder->end.time ? recorder->end.time : clock_ns(CLOCK_MONOTONIC);
    const Flight *flight = &recorder->flight;
    Tally whole = tally_up(recorder, now, recorder->end.user_time, recorder->end.system_time);
    return (RecordProgress){
        .held = flight_kept_part(flight, whole),
        .elapsed = whole.elapsed,
        .file_size = flight_is_on(flight) ? flight->size : trace_bytes_written(sink->writer),
        .is_paused = sink->is_paused,
        .is_delayed = recorder->pausing.delay_end != 0,
        .is_full = recorder->end.flags & TRACE_SIZE_REACHED,
        .has_dropped = flight->has_dropped,
        .kernel_sampled = sink->recording.flags & TRACE_KERNEL_SAMPLED,
        .stack_bytes = (uint32_t)sink->recording.stack_bytes,
        .has_survivors = recorder->has_survivors,
        .command_ended = recorder->target.has_ended,
        .fatal_signal = recorder->target.was_killed ? recorder->target.status - 128 : 0,
        .has_timed_calls = whole.calls > recorder->guests.calls.log.untimed_count,
        .allocated_bytes = (uint64_t)recorder->guests.heap.log.allocated.bytes,
        .peak_bytes = (uint64_t)recorder->guests.heap.log.highest_ever,
        .lost_heap_events = sink->totals.lost_heap_events,
        .lost_call_events = sink->totals.lost_call_events,
        .syscalls_by_ptrace = recorder->guests.syscalls.tracing.tracer == TRACE_BY_PTRACE,
        .warnings = &sink->warnings,
        .unmatched = call_options_unmatched(&recorder->guests.calls.options),
    };
}

int recorder_wait(Recorder *recorder)
{
    target_wait(&recorder->target);
    return recorder->target.status;
}
