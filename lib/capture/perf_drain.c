#include "capture/perf_drain.h"

#include <unistd.h>

#include "capture/perf_registers.h"
#include "capture/syscall_events.h"

enum {
    WORD = 8,
    // As perf_attributes.c has it, a sample starts with id, pid and tid, time; and every other
    // record ends with pid and tid, time, id.
    SAMPLE_TIME_OFFSET = 3 * WORD,
    TRAILER_SIZE = 3 * WORD,
    SWITCH_SIZE = WORD + TRAILER_SIZE,
    KERNEL_BUILD_ID_ROOM = 20,
};

static const uint64_t FRESH_FOR = 2 * NS_PER_MS, LEAVING_TIME = 1000 * NS_PER_MS;

void perf_drain_free(PerfDrain *drain)
{
    vector_free(&drain->merge);
    vector_free(&drain->leaving);
}

static TaskMoment read_task(Cursor *record, uint64_t time)
{
    TaskMoment task = {.pid = cursor_u32(record), .time = time};
    task.tid = cursor_u32(record);
    return task;
}

static bool is_wanted(const PerfDrain *drain, TaskMoment task)
{
    // Id 0 is the idle task, or one outside this pid namespace. Unwinding the recorder's own
    // samples would only give it more of them.
    if (scope_is_wide(drain->scope))
        return task.pid && task.pid != drain->own_pid;
    return !drain->only_pid || task.pid == drain->only_pid || scope_names(drain->scope, task.pid);
}

// The kernel's frames come first, then the user's, each after a marker.
static void split_chain(Bytes chain, RawSample *sample)
{
    Cursor words = cursor_over(chain);
    sample->kernel_addresses = (Bytes){chain.data, 0};
    while (cursor_left(&words) && cursor_u64(&words) != PERF_CONTEXT_USER)
        sample->kernel_addresses.size = words.offset;
    sample->user.chain = cursor_bytes(&words, cursor_left(&words));
}

static bool read_stack(const PerfDrain *drain, Cursor *record, RawSample *sample)
{
    split_chain(cursor_bytes(record, cursor_u64(record) * WORD), sample);

    uint64_t abi = cursor_u64(record);
    if (abi != PERF_SAMPLE_REGS_ABI_NONE)
        perf_registers_read(record, &sample->user.registers);
    Bytes room = cursor_bytes(record, cursor_u64(record));
    uint64_t used = room.size ? cursor_u64(record) : 0;
    sample->stack_is_full = used >= room.size;
    sample->is_kernel_thread = abi == PERF_SAMPLE_REGS_ABI_NONE && sample->kernel_addresses.size;
    sample->is_foreign = abi == PERF_SAMPLE_REGS_ABI_32;
    sample->user.copy = (StackCopy){sample->user.registers.values[REGISTER_SP],
                                    SMALLER(used, room.size), room.data};
    sample->user.is_fresh = sample->task.time + FRESH_FOR > drain->started;
    return !record->failed;
}

static Error *handle_sample(PerfDrain *drain, Cursor *record, uint64_t time)
{
    uint64_t id = cursor_u64(record);
    const PerfCounter *counter = table_find(&drain->session->counters, &id);
    RawSample sample = {.task = read_task(record, time)};
    if (!counter || !is_wanted(drain, sample.task))
        return NULL;
    bool is_echo;
    TRY(perf_session_is_echo(drain->session, counter, sample.task.tid, &is_echo));
    if (is_echo)
        return NULL;
    cursor_u64(record); // the time
    WallSource *wall = &drain->guests->wall;
    if (counter->kind == RING_SWITCH_STACKS)
        return read_stack(drain, record, &sample) ? wall_source_see_switch_stack(wall, &sample)
                                                  : NULL;
    if (counter->event == NO_ID)
        return NULL;
    const PerfEvent *event = &drain->session->events.items[counter->event];
    sample.metric = counter->event;
    sample.weight = event->spec.frequency ? cursor_u64(record) : event->spec.period;
    if (!read_stack(drain, record, &sample))
        return NULL;
    TRY(wall_source_see_sample(wall, sample.task));
    return sink_sample(drain->sink, &sample);
}

static Error *handle_mapping(PerfDrain *drain, Cursor *record, uint16_t misc, uint64_t time)
{
    TaskMoment task = read_task(record, time);
    MappingEvent event = {.pid = task.pid, .start = cursor_u64(record)};
    event.size = cursor_u64(record);
    event.offset = cursor_u64(record);
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        size_t size = cursor_u32(record) & 0xff;
        Bytes id = cursor_bytes(record, KERNEL_BUILD_ID_ROOM);
        event.build_id = build_id_from((Bytes){id.data, SMALLER(size, id.size)});
    } else {
        cursor_u64(record); // the device
        event.inode = cursor_u64(record);
        cursor_u64(record); // its generation
    }
    cursor_u64(record); // protection and flags
    event.path = cursor_string(record);
    if (record->failed || !is_wanted(drain, task))
        return NULL;
    return space_map(&drain->sink->space, task, &event);
}

static Error *handle_name(PerfDrain *drain, Cursor *record, uint16_t misc, uint64_t time)
{
    TaskMoment task = read_task(record, time);
    const char *name = cursor_string(record);
    if (!is_wanted(drain, task))
        return NULL;
    Space *space = &drain->sink->space;
    WallSource *wall = &drain->guests->wall;
    if ((misc & PERF_RECORD_MISC_COMM_EXEC) && drain->ends_at_exec) {
        drain->has_ended = drain->sink->is_paused = true;
        return guests_see_exit(drain->guests, task);
    }
    if (misc & PERF_RECORD_MISC_COMM_EXEC) {
        TRY(guests_see_exec(drain->guests, task));
        TRY(wall_source_end_process(wall, task));
        TRY(space_exec(space, task, name));
        return wall_source_see_start(wall, task, WALL_RUNNING);
    }
    TRY(wall_source_see_rename(wall, task));
    TRY(space_rename(space, task, name));
    guests_see_rename(drain->guests, task);
    return NULL;
}

static Error *handle_fork_or_exit(PerfDrain *drain, Cursor *record, bool is_fork, uint64_t time)
{
    TaskMoment pids = read_task(record, time), tids = read_task(record, time);
    TaskMoment task = {pids.pid, tids.pid, time};
    if (!is_fork)
        perf_session_see_exit(drain->session, task.tid);
    if (!is_fork && drain->syscalls)
        perf_session_see_exit(drain->syscalls, task.tid);
    if (!is_wanted(drain, task))
        return NULL;
    if (is_fork) {
        TRY(call_source_see_fork(&drain->guests->calls, task, tids.tid));
        TRY(space_fork(&drain->sink->space, task, pids.tid, tids.tid));
        return wall_source_see_start(&drain->guests->wall, task, WALL_RUNNABLE);
    }
    TRY(wall_source_see_exit(&drain->guests->wall, task));
    TRY(guests_see_exit(drain->guests, task));
    if (scope_is_wide(drain->scope))
        return vector_push(&drain->leaving, task);
    space_exit(&drain->sink->space, task);
    return NULL;
}

// Events for a whole CPU go on sampling a thread's last steps after they have reported its end.
static void see_off(PerfDrain *drain)
{
    Space *space = &drain->sink->space;
    size_t kept = 0;
    VECTOR_EACH (task, &drain->leaving) {
        const SpaceThread *thread = table_find(&space->threads, &task->tid);
        if (task->time + LEAVING_TIME > drain->started)
            drain->leaving.items[kept++] = *task;
        else if (thread && thread->start_time <= task->time)
            space_exit(space, *task);
    }
    drain->leaving.count = kept;
}

static Error *count_loss(PerfDrain *drain, bool of_samples, uint64_t count, uint64_t time)
{
    *(of_samples ? &drain->lost_samples : &drain->lost_changes) += count;
    if (!of_samples)
        TRY(space_refresh(&drain->sink->space));
    return sink_loss(drain->sink, (TraceLoss){of_samples ? TRACE_LOST_SAMPLES : TRACE_LOST_CHANGES,
                                              time, count});
}

// Other changes do no harm if they are reported twice.
static Error *check_switch(PerfDrain *drain, Cursor record, bool *is_echo)
{
    TaskMoment task = read_task(&record, 0);
    cursor_u64(&record); // the time
    uint64_t id = cursor_u64(&record);
    const PerfCounter *counter = table_find(&drain->session->counters, &id);
    return counter ? perf_session_is_echo(drain->session, counter, task.tid, is_echo) : NULL;
}

static Error *handle_switch(PerfDrain *drain, TaskMoment task, uint16_t misc)
{
    bool is_out = misc & PERF_RECORD_MISC_SWITCH_OUT;
    WallState state = !is_out                                      ? WALL_RUNNING
                      : misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? WALL_RUNNABLE
                                                                   : WALL_BLOCKED;
    TRY(wall_source_see_switch(&drain->guests->wall, task, state));
    return call_source_see_switch(&drain->guests->calls, task, is_out);
}

static Error *count_lost_switches(PerfDrain *drain, uint64_t count, uint64_t time)
{
    drain->lost_switches += count;
    return sink_loss(drain->sink, (TraceLoss){TRACE_LOST_SWITCHES, time, count});
}

static Error *handle_loss(PerfDrain *drain, PerfStream *stream, uint64_t count, uint64_t time)
{
    WallSource *wall = &drain->guests->wall;
    // The end of a thread may be among them.
    if (stream->kind == RING_CHANGES)
        TRY(wall_source_see_loss(wall, time, time));
    if (stream->kind < RING_SWITCHES)
        return count_loss(drain, stream->kind == RING_SAMPLES, count, time);
    if (stream->kind == RING_SWITCH_STACKS) {
        wall->kernel.has_lost = true; // those waits are read or go unseen, as without privilege
        return NULL;
    }
    if (!stream->was_full)
        TRY(wall_source_see_loss(wall, stream->last_time, time));
    stream->was_full = false;
    return count_lost_switches(drain, count, time);
}

// The kernel tells of a loss only with its next record on that CPU, which may be long in coming.
static Error *watch_for_gap(PerfDrain *drain, PerfStream *stream)
{
    if (stream->kind != RING_SWITCHES || !stream->is_full || stream->ring.tail != stream->ring.head)
        return NULL;
    stream->was_full = true;
    return wall_source_see_loss(&drain->guests->wall, stream->last_time, clock_ns(CLOCK_MONOTONIC));
}

static Error *handle_record(PerfDrain *drain, PerfStream *stream, struct perf_event_header header,
                            uint64_t time)
{
    Cursor record = cursor_over(ring_record(&stream->ring, header.size, drain->spare));
    cursor_bytes(&record, sizeof header);
    bool is_echo = false;
    if (header.type == PERF_RECORD_SWITCH && drain->session->may_overlap)
        TRY(check_switch(drain, record, &is_echo));
    if (is_echo)
        return NULL;
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        return handle_sample(drain, &record, time);
    case PERF_RECORD_MMAP2:
        return handle_mapping(drain, &record, header.misc, time);
    case PERF_RECORD_COMM:
        return handle_name(drain, &record, header.misc, time);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return handle_fork_or_exit(drain, &record, header.type == PERF_RECORD_FORK, time);
    case PERF_RECORD_SWITCH:
        return handle_switch(drain, read_task(&record, time), header.misc);
    case PERF_RECORD_LOST:
        cursor_u64(&record); // the id
        return handle_loss(drain, stream, cursor_u64(&record), time);
    case PERF_RECORD_LOST_SAMPLES: // by the hardware
        return sink_loss(drain->sink, (TraceLoss){TRACE_LOST_SAMPLES, time, cursor_u64(&record)});
    case PERF_RECORD_THROTTLE:
        return sink_loss(drain->sink, (TraceLoss){TRACE_THROTTLED, time, 1});
    default:
        return NULL;
    }
}

static Error *handle_syscall(PerfDrain *drain, const PerfStream *stream,
                             struct perf_event_header header, uint64_t time)
{
    Cursor record = cursor_over(ring_record(&stream->ring, header.size, drain->spare));
    cursor_bytes(&record, sizeof header);
    uint64_t id = cursor_u64(&record);
    if (header.type == PERF_RECORD_LOST)
        return syscall_log_lose(&drain->guests->syscalls, cursor_u64(&record), time);
    TaskMoment task = read_task(&record, time);
    const PerfCounter *counter = table_find(&drain->syscalls->counters, &id);
    if (header.type != PERF_RECORD_SAMPLE || !counter || !is_wanted(drain, task))
        return NULL;
    bool is_echo;
    TRY(perf_session_is_echo(drain->syscalls, counter, task.tid, &is_echo));
    cursor_u64(&record); // the time
    return is_echo ? NULL
                   : syscall_events_read(&drain->guests->syscalls, stream->kind == RING_SAMPLES,
                                         task, &record);
}

// Those of system calls are numbered after the others. NULL beyond the last.
static PerfStream *stream_at(const PerfDrain *drain, size_t index)
{
    size_t own = drain->session->streams.count;
    if (index < own)
        return &drain->session->streams.items[index];
    return drain->syscalls && index - own < drain->syscalls->streams.count
               ? &drain->syscalls->streams.items[index - own]
               : NULL;
}

// Whether the stream has a record from before `limit`; gives its time.
static bool look_ahead(PerfStream *stream, uint64_t limit, uint64_t *time)
{
    struct perf_event_header header;
    if (!ring_peek(&stream->ring, &header))
        return false;
    size_t offset =
        header.type == PERF_RECORD_SAMPLE ? SAMPLE_TIME_OFFSET : header.size - TRAILER_SIZE + WORD;
    *time = ring_word(&stream->ring, offset);
    return *time < limit;
}

// The clock is read before the rings are. Whatever a sample from before then depends on, such as
// the mapping of its code, was published before the sample was taken, and so is seen here too.
static Error *drain_until(PerfDrain *drain, uint64_t limit)
{
    drain->started = clock_ns(CLOCK_MONOTONIC);
    drain->own_pid = drain->own_pid ? drain->own_pid : (uint32_t)getpid();
    Merge *merge = &drain->merge;
    merge->count = 0;
    TRY(guests_begin_drain(drain->guests, limit));
    for (uint32_t i = 0; stream_at(drain, i); i++) {
        Ring *ring = &stream_at(drain, i)->ring;
        ring_refresh(ring);
        stream_at(drain, i)->is_full = ring->head - ring->tail + 2 * SWITCH_SIZE > ring->size;
        uint64_t time;
        if (look_ahead(stream_at(drain, i), limit, &time))
            TRY(vector_push(merge, (MergeEntry){time, i}));
    }
    merge_begin(merge);
    while (merge->count) {
        PerfStream *stream = stream_at(drain, merge->items->stream);
        bool is_syscall = merge->items->stream >= drain->session->streams.count;
        uint64_t time = merge->items->time;
        TRY(guests_drain_until(drain->guests, time));
        struct perf_event_header header;
        ring_peek(&stream->ring, &header);
        TRY(is_syscall ? handle_syscall(drain, stream, header, time)
                       : handle_record(drain, stream, header, time));
        ring_advance(&stream->ring, header.size);
        stream->last_time = time;
        TRY(watch_for_gap(drain, stream));
        bool has_more = look_ahead(stream, limit, &time);
        merge_advance(merge, has_more, time);
    }
    see_off(drain);
    return guests_end_drain(drain->guests);
}

Error *perf_drain(PerfDrain *drain)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    TRY(drain_until(drain, now));
    return wall_source_poll(&drain->guests->wall, now);
}

Error *perf_drain_finish(PerfDrain *drain)
{
    TRY(drain_until(drain, UINT64_MAX));
    // The kernel tells of a loss only with the next record that fits, and there may be none.
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    uint64_t samples = perf_session_lost(drain->session, RING_SAMPLES);
    uint64_t changes = perf_session_lost(drain->session, RING_CHANGES);
    uint64_t switches = perf_session_lost(drain->session, RING_SWITCHES);
    if (switches > drain->lost_switches)
        TRY(count_lost_switches(drain, switches - drain->lost_switches, now));
    if (samples > drain->lost_samples)
        TRY(count_loss(drain, true, samples - drain->lost_samples, now));
    if (changes > drain->lost_changes)
        TRY(count_loss(drain, false, changes - drain->lost_changes, now));
    if (!drain->syscalls)
        return NULL;
    SyscallLog *log = &drain->guests->syscalls;
    uint64_t calls = perf_session_lost(drain->syscalls, RING_SAMPLES) +
                     perf_session_lost(drain->syscalls, RING_CHANGES);
    return calls > log->lost ? syscall_log_lose(log, calls - log->lost, now) : NULL;
}
