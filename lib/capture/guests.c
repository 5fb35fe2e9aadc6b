#include "capture/guests.h"

#include <inttypes.h>
#include <stdio.h>

#include "capture/call_pairing.h"
#include "capture/guest_stack.h"

Error *guests_open(Guests *guests, const char *name, const SharedMemoryPlan *plan)
{
    guests->calls = (CallSource){{guests->sink}, &guests->stacks};
    TRY(shared_memory_open(&guests->memory, name, plan));
    guests->calls.session = guests->memory.session;
    tick_clock_start(&guests->clock, guests->memory.uses_counter);
    return NULL;
}

static void guest_clear(Guest *guest)
{
    free(guest->stacks);
    heap_guest_free(&guest->heap);
    call_guest_free(&guest->calls);
    *guest = (Guest){.ring = guest->ring};
}

void guests_close(Guests *guests)
{
    wall_source_free(&guests->wall);
    VECTOR_EACH (guest, &guests->all) {
        guest_clear(guest);
        shared_memory_unmap_ring(&guests->memory, guest->ring);
    }
    vector_free(&guests->all);
    vector_free(&guests->merge);
    heap_source_free(&guests->heap);
    call_source_free(&guests->calls);
    syscall_log_free(&guests->syscalls);
    lasting_stacks_free(&guests->stacks);
    shared_memory_close(&guests->memory);
}

Error *guests_start_heap(Guests *guests, uint64_t interval)
{
    TRY(heap_source_start(&guests->heap, guests->sink, &guests->stacks, interval));
    guests->memory.session->heap_interval = interval;
    return NULL;
}

static Error *flush_counts(Guests *guests, Guest *guest, uint64_t time)
{
    return call_counts_flush(&guest->calls.edges, &guests->calls.log, &guests->stacks,
                             (TaskMoment){guest->pid, guest->tid, time}, guest->ring);
}

static Error *flush_calls(Guests *guests, uint64_t time)
{
    VECTOR_EACH (guest, &guests->all)
        TRY(flush_counts(guests, guest, time));
    return call_source_flush(&guests->calls, time);
}

static Error *flush_wall(Guests *guests)
{
    TRY(wall_source_flush(&guests->wall));
    return guests->sink->wall ? wall_log_flush(guests->sink->wall, false) : NULL;
}

Error *guests_flush(Guests *guests, uint64_t now)
{
    TRY(flush_wall(guests));
    TRY(flush_calls(guests, now));
    return heap_source_flush(&guests->heap, now);
}

Error *guests_resume(Guests *guests)
{
    TRY(syscall_log_resume(&guests->syscalls));
    TRY(call_source_resume(&guests->calls));
    return heap_source_resume(&guests->heap);
}

Error *guests_finish(Guests *guests, uint64_t now)
{
    TRY(flush_calls(guests, now));
    TRY(call_source_finish(&guests->calls, now));
    return heap_source_flush(&guests->heap, UINT64_MAX);
}

static Error *write_mark(Guests *guests, TraceMark mark)
{
    TRY(flush_calls(guests, mark.time));
    TRY(heap_source_flush(&guests->heap, 0));
    return trace_write(guests->sink->writer, &(TraceItem){TRACE_MARK, .mark = mark}, NULL);
}

Error *guests_snapshot(Guests *guests, TaskMoment task, char label[MEETING_LABEL_SIZE])
{
    guests->snapshot_count++;
    if (!*label)
        snprintf(label, MEETING_LABEL_SIZE, "snapshot-%" PRIu64, guests->snapshot_count);
    TRY(flush_wall(guests));
    TRY(write_mark(guests, (TraceMark){TRACE_SNAPSHOT, task.time, task.pid, label}));
    return sink_publish(guests->sink);
}

Error *guests_set_paused(Guests *guests, TaskMoment task, bool is_paused)
{
    if (guests->sink->is_paused == is_paused)
        return NULL;
    TRY(flush_calls(guests, task.time));
    TRY(call_source_interrupt(&guests->calls, task.time));
    TRY(wall_source_settle(&guests->wall, task.time));
    guests->sink->is_paused = is_paused;
    return write_mark(guests,
                      (TraceMark){is_paused ? TRACE_PAUSE : TRACE_RESUME, task.time, task.pid});
}

// In another pid namespace a thread has other ids than the kernel reports here.
static const SpaceThread *find_thread(const Guests *guests, const HelloEvent *hello)
{
    const Space *space = &guests->sink->space;
    if (hello->pid_namespace == guests->memory.pid_namespace)
        return table_find(&space->threads, &hello->tid);
    bool is_unnamed = hello->pid_namespace == SOME_OTHER_NAMESPACE;
    const SpaceThread *found = NULL;
    VECTOR_EACH (thread, &space->threads) {
        uint64_t namespace = proc_read_pid_namespace(thread->tid);
        if ((is_unnamed ? namespace == guests->memory.pid_namespace
                        : namespace != hello->pid_namespace) ||
            proc_read_origin(thread->tid).inner_pid != hello->tid)
            continue;
        if (!is_unnamed)
            return thread;
        if (found) // it could be either
            return NULL;
        found = thread;
    }
    return found;
}

static Error *greet(Guests *guests, Guest *guest, Bytes record)
{
    HelloEvent hello = {0};
    memcpy(&hello, record.data, SMALLER(record.size, sizeof hello));
    const SpaceThread *thread =
        guest->next.kind == EVENT_HELLO ? find_thread(guests, &hello) : NULL;
    guest->state = GUEST_STRANGER;
    if (!thread)
        return NULL;
    TRY(ALLOCATE(&guest->stacks, STACK_SLOT_ONCE + 1));
    VECTOR_EACH (other, &guests->all)
        guest->is_nested |= other->tid == thread->tid;
    guest->state = GUEST_KNOWN;
    guest->pid = thread->process->pid;
    guest->tid = thread->tid;
    heap_blind_spots_see_runtime(&guests->heap.blind_spots, guest->pid);
    return NULL;
}

static Error *take_snapshot(Guests *guests, TaskMoment task, Bytes record)
{
    SnapshotEvent event = {0};
    memcpy(&event, record.data, SMALLER(record.size, sizeof event - 1));
    return guests_snapshot(guests, task, event.label);
}

static inline const uint8_t *next_record(const Guests *guests, const Guest *guest)
{
    return ring_records(guest->ring) + (guest->read & (guests->memory.ring_size - 1));
}

// Takes a whole run of them, up to `end`.
static Error *handle_calls(Guests *guests, Guest *guest, uint64_t end)
{
    CallThread **thread = &guest->calls.thread;
    if (!*thread)
        TRY(call_source_find_thread(&guests->calls, (TaskMoment){guest->pid, guest->tid}, thread));
    uint32_t ring_size = guests->memory.ring_size;
    // The last may run on into the overflow.
    uint32_t unwrapped = ring_size - (guest->read & (ring_size - 1)) + sizeof(uint64_t);
    Bytes records = {next_record(guests, guest), SMALLER(guest->written - guest->read, unwrapped)};
    size_t used;
    TRY(call_pairing_read(*thread, guest->ring, records, &guests->clock, end, &used));
    guest->read += (uint32_t)used;
    return NULL;
}

static Error *handle_other(Guests *guests, Guest *guest, TaskMoment task, Bytes record)
{
    bool sees_allocator = false;
    TRY(call_source_event(&guests->calls, &guest->calls, task, guest->ring, record, &guests->clock,
                          &sees_allocator));
    if (sees_allocator)
        heap_blind_spots_see_patch(&guests->heap.blind_spots, task.pid);
    return NULL;
}

INLINED Error *handle_event(Guests *guests, Guest *guest, uint64_t time, uint64_t end)
{
    if (guest->next.kind >= CALL_ENTER && guest->state == GUEST_KNOWN)
        return handle_calls(guests, guest, end);
    Bytes record = {next_record(guests, guest), guest->next.size};
    guest->read += guest->next.size;
    if (guest->state != GUEST_KNOWN) {
        guests->strangers_events += guest->state == GUEST_STRANGER;
        return guest->state == GUEST_NEW ? greet(guests, guest, record) : NULL;
    }
    TaskMoment task = {guest->pid, guest->tid, time};
    uint32_t *stack = &guest->stacks[SMALLER(guest->next.slot, STACK_SLOT_ONCE)];
    switch (guest->next.kind) {
    case EVENT_ALLOCATE:
    case EVENT_ALLOCATE_WEIGHED:
    case EVENT_FREE:
    case EVENT_KEEP:
    case EVENT_UNMAP: {
        // Of a shorter record, the rest is unused, and lies inside the ring.
        const volatile BlockEvent *shared = (const BlockEvent *)record.data;
        BlockEvent event = {guest->next, shared->address, shared->size, shared->weight};
        TRY(heap_source_event(&guests->heap, &guest->heap, task, &event, *stack));
        return guests->heap_watcher ? guests->heap_watcher(guests->heap_watcher_context, task)
                                    : NULL;
    }
    case EVENT_STACK:
        return guest_stack_read(guests->sink, &guests->stacks, task, guest->ring, record, stack);
    case EVENT_SNAPSHOT:
        return take_snapshot(guests, task, record);
    case EVENT_PAUSE:
    case EVENT_RESUME:
        return guests_set_paused(guests, task, guest->next.kind == EVENT_PAUSE);
    default:
        return handle_other(guests, guest, task, record);
    }
}

// Whether the ring has another event; notes its header, and gives its time.
INLINED bool look_ahead(Guests *guests, Guest *guest, uint64_t *time)
{
    uint32_t unread = guest->written - guest->read;
    if (!unread)
        return false;
    enum { AHEAD = 1024 }; // the writer's CPU has these lines, and they are slow to come
    __builtin_prefetch(next_record(guests, guest) + AHEAD);
    memcpy(&guest->next, next_record(guests, guest), sizeof guest->next);
    if (guest->next.kind >= CALL_ENTER)
        guest->next.size = sizeof(CallEvent);
    uint32_t size = guest->next.size;
    if (size < sizeof(Event) || size % sizeof(uint64_t) || size > RING_OVERFLOW_SIZE ||
        size > unread || unread > guests->memory.ring_size) {
        // The program has written over it.
        guest->state = GUEST_STRANGER;
        guest->read = guest->written;
        guests->strangers_events++;
        return false;
    }
    *time = tick_clock_time(&guests->clock, guest->next.ticks);
    if (*time > guests->clock.latest.time + NS_PER_SECOND) // it would never have its turn
        *time = guests->clock.latest.time - NS_PER_MS;
    return true;
}

static void mark_read(const Guests *guests, Guest *guest)
{
    guest->marked = guest->read;
    shared_memory_mark_read(&guests->memory, guest->ring, guest->read);
}

static Error *notice_new_rings(Guests *guests)
{
    Session *session = guests->memory.session;
    uint32_t claims = session->claims;
    if (claims == guests->claims_seen)
        return NULL;
    guests->claims_seen = claims;
    // A thread takes the lowest free ring, and only this side frees them.
    for (uint32_t i = 0; i < guests->memory.ring_count; i++) {
        if (session->ring_states[i] == RING_FREE && i >= guests->all.count)
            break;
        if (i == guests->all.count)
            TRY(vector_resize(&guests->all, i + 1));
        Guest *guest = &guests->all.items[i];
        if (guest->state != GUEST_ABSENT || session->ring_states[i] == RING_FREE)
            continue;
        if (!guest->ring)
            TRY(shared_memory_map_ring(&guests->memory, i, &guest->ring));
        guest->state = GUEST_NEW;
    }
    return NULL;
}

Error *guests_begin_drain(Guests *guests, uint64_t limit)
{
    guests->limit = limit;
    guests->merge.count = 0;
    guests->keeps_strict_order = false;
    if (!guests->memory.session)
        return NULL;
    guests->memory.session->progress++;
    TRY(notice_new_rings(guests));
    tick_clock_update(&guests->clock);
    for (uint32_t i = 0; i < guests->all.count; i++) {
        Guest *guest = &guests->all.items[i];
        if (guest->state == GUEST_ABSENT)
            continue;
        guest->written = atomic_load_explicit(&guest->ring->written, memory_order_acquire);
        uint64_t time;
        if (!look_ahead(guests, guest, &time))
            continue;
        TRY(vector_push(&guests->merge, (MergeEntry){time, i}));
        guests->keeps_strict_order |= guest->is_nested || guest->state == GUEST_NEW;
    }
    merge_begin(&guests->merge);
    return NULL;
}

Error *guests_drain_until(Guests *guests, uint64_t end)
{
    Merge *merge = &guests->merge;
    while (merge->count && merge->items->time < end) {
        Guest *guest = &guests->all.items[merge->items->stream];
        uint64_t time = merge->items->time;
        uint64_t turn_end = SMALLER(end, merge_second_time(merge));
        bool has_more = guest->written != guest->read; // not if it has been let go
        while (has_more) {
            TRY(handle_event(guests, guest, time, guests->keeps_strict_order ? turn_end : end));
            if (guest->read - guest->marked >= guests->memory.ring_size / 4)
                mark_read(guests, guest);
            has_more = look_ahead(guests, guest, &time);
            if (time >= turn_end)
                break;
        }
        merge_advance(merge, has_more, time);
    }
    return NULL;
}

static Error *note_losses(Guests *guests, TraceLossKind kind, uint64_t total, uint64_t *noted)
{
    if (total <= *noted)
        return NULL;
    TraceLoss loss = {kind, guests->clock.latest.time, total - *noted};
    *noted = total;
    return sink_loss(guests->sink, loss);
}

Error *guests_end_drain(Guests *guests)
{
    if (!guests->memory.session)
        return NULL;
    TRY(guests_drain_until(guests, guests->limit));
    VECTOR_EACH (guest, &guests->all)
        if (guest->read != guest->marked)
            mark_read(guests, guest);
    const Session *session = guests->memory.session;
    uint64_t strangers = guests->strangers_events;
    if (guests->heap.interval)
        TRY(note_losses(guests, TRACE_LOST_HEAP, session->lost_heap_events + strangers,
                        &guests->lost_heap_events));
    return note_losses(guests, TRACE_LOST_CALLS,
                       session->lost_call_events + (guests->calls.options.is_on ? strangers : 0),
                       &guests->lost_call_events);
}

// Frees the rings of a thread that is gone, or with a tid of 0 those of its whole process.
static Error *let_go(Guests *guests, TaskMoment task)
{
    for (uint32_t i = 0; i < guests->all.count; i++) {
        Guest *guest = &guests->all.items[i];
        if (guest->pid != task.pid || (task.tid && guest->tid != task.tid))
            continue;
        for (uint64_t time; look_ahead(guests, guest, &time);)
            TRY(handle_event(guests, guest, task.time, task.time));
        TRY(flush_counts(guests, guest, task.time));
        guest_clear(guest);
        shared_memory_free_ring(&guests->memory, i);
    }
    return call_source_thread_ends(&guests->calls, task);
}

static Error *end_process(Guests *guests, TaskMoment task, bool has_exited)
{
    TRY(let_go(guests, (TaskMoment){task.pid, 0, task.time}));
    const ProcessEntry *entry = table_find(&guests->sink->space.processes, &task.pid);
    if (!entry)
        return NULL;
    TRY(call_source_process_ends(&guests->calls, entry->process, task.time));
    return heap_source_process_ends(&guests->heap, entry->process, task.time, has_exited);
}

Error *guests_see_exit(Guests *guests, TaskMoment task)
{
    syscall_log_see_exit(&guests->syscalls, task.tid);
    const SpaceThread *thread = table_find(&guests->sink->space.threads, &task.tid);
    return thread && thread->process->thread_count == 1 ? end_process(guests, task, true)
                                                        : let_go(guests, task);
}

Error *guests_see_exec(Guests *guests, TaskMoment task)
{
    TRY(syscall_log_see_exec(&guests->syscalls, task));
    TRY(end_process(guests, task, false));
    return guests->heap.interval ? heap_blind_spots_see_exec(&guests->heap.blind_spots, task.pid)
                                 : NULL;
}

void guests_see_rename(Guests *guests, TaskMoment task)
{
    const ProcessEntry *entry = table_find(&guests->sink->space.processes, &task.pid);
    if (!entry)
        return;
    heap_source_renamed(&guests->heap, NULL, entry->process);
    VECTOR_EACH (guest, &guests->all)
        if (guest->tid == task.tid)
            heap_source_renamed(&guests->heap, &guest->heap, entry->process);
}
