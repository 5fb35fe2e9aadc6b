#include "capture/heap_source.h"

// No real block is larger, and below this the weights cannot overflow.
static const uint64_t LARGEST_BLOCK = UINT64_C(1) << 52;

Error *heap_source_start(HeapSource *source, Sink *sink, LastingStacks *stacks, uint64_t interval)
{
    source->interval = interval;
    source->log.sink = sink;
    source->log.stacks = stacks;
    source->generation++;
    return heap_source_resume(source);
}

void heap_source_free(HeapSource *source)
{
    VECTOR_EACH (entry, &source->processes)
        heap_process_destroy(entry->process);
    table_free(&source->processes);
    heap_log_free(&source->log);
    heap_blind_spots_free(&source->blind_spots);
}

void heap_guest_free(HeapGuest *guest)
{
    vector_free(&guest->undo.ranges);
}

static Error *end_process(HeapSource *source, uint32_t pid, uint64_t time, bool has_exited)
{
    const HeapProcessEntry *entry = table_find(&source->processes, &pid);
    if (!entry)
        return NULL;
    bool are_leaks = !source->service || (has_exited && scope_names(source->service, pid));
    TRY(heap_log_abandon(&source->log, &entry->process->sites, time, are_leaks));
    heap_process_destroy(entry->process);
    table_remove(&source->processes, &pid);
    return NULL;
}

static Error *look_up_guest(HeapSource *source, HeapGuest *guest, TaskMoment task)
{
    SpaceThread *thread;
    TRY(space_thread(&source->log.sink->space, task, &thread));
    HeapProcessEntry *entry;
    TRY(table_put(&source->processes, &task.pid, &entry));
    if (!entry->process) {
        TRY(heap_process_create(&entry->process));
        entry->process->sites = (SiteTable){task.pid, thread->process->start_time};
    }
    guest->process = entry->process;
    memcpy(guest->process->sites.name, thread->process->name, TASK_NAME_SIZE);
    HeapThreadKey key = {thread->tid, thread->start_time};
    memcpy(key.name, thread->name, strnlen(thread->name, sizeof key.name - 1));
    guest->generation = source->generation;
    guest->undo.block.time = guest->undo.ranges.count = 0;
    return table_intern(&guest->process->sites.threads, &key, &guest->thread);
}

static Error *add_block(HeapSource *source, const BlockStep *step, HeapSiteKey site,
                        const BlockEvent *event)
{
    uint64_t size = SMALLER(event->size, LARGEST_BLOCK);
    // Pages that did not count may still have replaced some that did.
    if (site.block == BLOCK_REMAPPED && !step->undo->ranges.count)
        return heap_unmap(step, event->address, size);
    if (site.block == BLOCK_MAPPED || site.block == BLOCK_REMAPPED) {
        site.block = BLOCK_MAPPED;
        return heap_map(step, site, event->address, size);
    }
    if (site.block == BLOCK_CUSTOM)
        heap_blind_spots_see_custom(&source->blind_spots, (uint32_t)step->process->sites.pid);
    site.is_estimated = source->interval > 1 || event->event.kind == EVENT_ALLOCATE_WEIGHED;
    if (event->event.kind == EVENT_ALLOCATE)
        return heap_allocate(step, site, event->address, heap_weigh(size, source->interval));
    uint64_t bytes = SMALLER(event->weight, LARGEST_BLOCK);
    uint64_t parts = (bytes * TRACE_PARTS_OF_BLOCK + size / 2) / LARGER(size, 1);
    return heap_allocate(step, site, event->address,
                         (TraceAmount){(int64_t)LARGER(parts, 1), (int64_t)bytes});
}

Error *heap_source_event(HeapSource *source, HeapGuest *guest, TaskMoment task,
                         const BlockEvent *event, uint32_t stack)
{
    BlockKind kind = event->event.block;
    if (!source->interval || kind >= BLOCK_KINDS)
        return NULL;
    if (guest->generation != source->generation)
        TRY(look_up_guest(source, guest, task));
    BlockStep step = {&source->log, guest->process, &guest->undo, task.time};
    switch (event->event.kind) {
    case EVENT_FREE:
        return heap_free(&step, kind, event->address);
    case EVENT_UNMAP:
        return kind == BLOCK_REMAPPED ? heap_note_source(&step, event->address, event->size)
                                      : heap_unmap(&step, event->address, event->size);
    case EVENT_KEEP:
        return kind == BLOCK_MAPPED ? heap_undo_unmap(&step)
                                    : heap_undo_free(&step, kind, event->address);
    default:
        return add_block(source, &step, (HeapSiteKey){guest->thread, stack, kind}, event);
    }
}

void heap_source_renamed(HeapSource *source, HeapGuest *guest, const SpaceProcess *process)
{
    const HeapProcessEntry *entry = table_find(&source->processes, &process->pid);
    if (entry)
        memcpy(entry->process->sites.name, process->name, TASK_NAME_SIZE);
    if (guest)
        guest->generation = 0;
}

Error *heap_source_process_ends(HeapSource *source, const SpaceProcess *process, uint64_t time,
                                bool has_exited)
{
    if (!source->interval)
        return NULL;
    TRY(heap_blind_spots_judge(&source->blind_spots, source->log.sink, process));
    return end_process(source, process->pid, time, has_exited);
}

Error *heap_source_poll(HeapSource *source, uint64_t now)
{
    enum { READINGS_IN_A_RUN = 25 };
    static const uint64_t SHORTEST = 2 * NS_PER_MS, LONGEST = 250 * NS_PER_MS;
    if (!source->interval || now < source->next_resident)
        return NULL;
    Sink *sink = source->log.sink;
    TraceResident resident = {now};
    VECTOR_EACH (entry, &sink->space.processes)
        resident.bytes += proc_read_resident(entry->pid);
    uint64_t pause = SMALLER((now - sink->recording.start_time) / READINGS_IN_A_RUN, LONGEST);
    source->next_resident = now + LARGER(pause, SHORTEST * LARGER(sink->space.processes.count, 1));
    return resident.bytes
               ? trace_write(sink->writer, &(TraceItem){TRACE_RESIDENT, .resident = resident}, NULL)
               : NULL;
}

static size_t count_threads(const HeapSource *source)
{
    size_t count = 0;
    VECTOR_EACH (entry, &source->processes)
        count += entry->process->sites.threads.count;
    return count;
}

Error *heap_source_flush(HeapSource *source, uint64_t now)
{
    enum { SPARE_THREADS = 2048 };
    if (!source->interval)
        return NULL;
    // Only a new segment drops the sites of threads that have ended.
    if (count_threads(source) > 2 * source->restated_threads + SPARE_THREADS)
        source->log.sink->segment_is_full = true;
    TRY(heap_blind_spots_judge_settled(&source->blind_spots, source->log.sink, now));
    return heap_log_flush(&source->log);
}

Error *heap_source_resume(HeapSource *source)
{
    Sink *sink = source->log.sink;
    if (!source->interval || source->segment == sink->segment)
        return NULL;
    source->segment = sink->segment;
    source->generation++;
    TRY(trace_write(sink->writer,
                    &(TraceItem){TRACE_HEAP, .heap = {source->interval, HEAP_SHORT_LIFE}}, NULL));
    VECTOR_EACH (entry, &source->processes)
        TRY(heap_restate(&source->log, entry->process));
    source->restated_threads = count_threads(source);
    sink->restated_stacks = trace_stack_count(sink->writer);
    return trace_flush(sink->writer);
}
