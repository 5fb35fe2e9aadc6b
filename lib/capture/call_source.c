#include "capture/call_source.h"

#include <errno.h>

#include "base/file.h"
#include "object/traits.h"

enum { MOST_NOTES = 8 };

Error *call_source_start(CallSource *source, const CallOptions *options, bool wants_allocator)
{
    source->options = *options;
    source->wants_allocator = wants_allocator;
    source->log.least_time = options->least_time;
    Session *session = source->session;
    session->patches = !options->is_on ? (wants_allocator ? PATCHES_ALLOCATOR : PATCHES_NONE)
                       : call_options_name_libraries(options) ? PATCHES_LIBRARIES
                                                              : PATCHES_CALLS;
    session->only_counts_calls = options->only_counts;
    session->calls_are_scoped = call_options_have(options, CHOICE_BENEATH);
    session->most_call_depth = (uint32_t)options->most_depth;
    session->wants_call_cost = options->is_on;
    return call_source_resume(source);
}

static void destroy_thread(CallThread *thread)
{
    if (thread)
        call_thread_free(thread);
    free(thread);
}

static void destroy_parked(ParkedCalls *calls)
{
    if (calls)
        table_free(calls);
    free(calls);
}

void call_source_free(CallSource *source)
{
    VECTOR_EACH (entry, &source->threads)
        destroy_thread(entry->thread);
    table_free(&source->threads);
    VECTOR_EACH (entry, &source->parked)
        destroy_parked(entry->calls);
    table_free(&source->parked);
    VECTOR_EACH (plan, &source->plans)
        call_plan_free(plan);
    table_free(&source->plans);
    table_free(&source->programs_judged);
    call_functions_free(&source->log.functions);
}

void call_guest_free(CallGuest *guest)
{
    table_free(&guest->edges);
}

Error *call_source_find_thread(CallSource *source, TaskMoment task, CallThread **thread)
{
    ParkedEntry *parked;
    TRY(table_put(&source->parked, &task.pid, &parked));
    if (!parked->calls)
        TRY(ALLOCATE(&parked->calls, 1));
    const CallThreadEntry *known = table_find(&source->threads, &task.tid);
    if (known) {
        *thread = known->thread;
        return NULL;
    }
    AUTO_FREE CallThread *made = NULL;
    TRY(ALLOCATE(&made, 1));
    *made = (CallThread){&source->log, task.pid, task.tid, parked->calls};
    CallThreadEntry *entry;
    TRY(table_put(&source->threads, &task.tid, &entry));
    *thread = entry->thread = TAKE(made);
    return NULL;
}

// The runtime gives up on a recorder that makes no progress.
static void show_progress(void *session)
{
    ((Session *)session)->progress++;
}

// NULL if no module lies at the event's address.
static Error *find_plan(CallSource *source, SpaceProcess *process, const ModuleEvent *event,
                        CallPlan **plan)
{
    const Mapping *mapping = space_find_mapping(process, event->code);
    *plan = NULL;
    if (!mapping || mapping->image->kind == IMAGE_GENERATED ||
        (*plan = table_find(&source->plans, &mapping->image->id)))
        return NULL;
    TRY(table_put(&source->plans, &mapping->image->id, plan));
    Planner planner = {source->log.sink,
                       &source->options,
                       &source->log.functions,
                       source->wants_allocator,
                       show_progress,
                       source->session,
                       process->pid};
    return call_plan_make(&planner, mapping->image, *plan);
}

static void send_plan(const CallPlan *plan, uint64_t offset, RingHead *ring)
{
    Bytes bytes = plan ? buffer_bytes(&plan->bytes) : (Bytes){0};
    memset(ring->mailbox, 0, sizeof(PlanHead));
    if (offset < bytes.size)
        memcpy(ring->mailbox, bytes.data + offset, SMALLER(bytes.size - offset, RING_MAILBOX_SIZE));
}

static Error *note_failure(CallSource *source, CallPlan *plan, int failure)
{
    Sink *sink = source->log.sink;
    if (plan->failure_noted++)
        return NULL;
    const char *remedy = failure == ETIMEDOUT ? "do not stop the recorder"
                         : failure == ENOTSUP ? "its jemalloc has no hooks, which came with 5.2"
                         : failure == ENOMEM  ? "raise 'ulimit -v'"
                                              : "the system must allow code to be changed";
    return sink_warn(sink, "%s could not be patched: %s; %s",
                     path_base_name(sink->space.images.all.items[plan->image]->path),
                     strerror(failure), remedy);
}

static Error *handle_module(CallSource *source, SpaceProcess *process, RingHead *ring,
                            const ModuleEvent *event, bool *sees_allocator)
{
    _Static_assert(sizeof(DetourPlace) == sizeof(StubPlace), "they are alike");
    CallPlan *plan;
    TRY(find_plan(source, process, event, &plan));
    if (event->event.kind == EVENT_ASK_PLAN)
        send_plan(plan, event->offset, ring);
    if (event->event.kind == EVENT_ASK_PLAN || !plan)
        return NULL;
    if (event->failure)
        return note_failure(source, plan, (int)event->failure);
    *sees_allocator = plan->sees_allocator;
    return event->stubs ? detours_add_area(&process->detours,
                                           (DetourArea){event->stubs, plan->stub_size, event->base,
                                                        (const DetourPlace *)plan->places.items,
                                                        plan->places.count})
                        : NULL;
}

static Error *write_tracing(const CallSource *source)
{
    TraceTracing tracing = {source->options.only_counts ? TRACE_COUNTS_ONLY : 0, source->cost};
    return trace_write(source->log.sink->writer, &(TraceItem){TRACE_TRACING, .tracing = tracing},
                       NULL);
}

static Error *handle_cost(CallSource *source, const CostEvent *event, const TickClock *clock)
{
    enum { PS_PER_NS = 1000 };
    uint64_t time = tick_clock_time(clock, event->ticks) - tick_clock_time(clock, 0);
    if (!source->options.is_on || !event->calls || time > NS_PER_SECOND)
        return NULL;
    source->cost = time * PS_PER_NS / event->calls;
    return write_tracing(source);
}

static Error *handle_values(CallThread *thread, Bytes record)
{
    uint64_t size = ((const volatile ValuesEvent *)record.data)->size;
    buffer_clear(&thread->next_values);
    if (record.size >= sizeof(ValuesEvent) && size <= record.size - sizeof(ValuesEvent))
        buffer_put(&thread->next_values, record.data + sizeof(ValuesEvent), size);
    return buffer_check(&thread->next_values);
}

static Error *handle_region(CallSource *source, CallThread *thread, RegionEvent *event,
                            uint64_t time)
{
    event->name[sizeof event->name - 1] = '\0';
    uint32_t function;
    TRY(call_functions_find_region(&source->log.functions, *event->name ? event->name : "[region]",
                                   &function));
    if (!function)
        return NULL;
    return event->event.kind == EVENT_REGION_BEGIN
               ? call_thread_begin_region(thread, function, time)
               : call_thread_end_region(thread, function, time);
}

Error *call_source_event(CallSource *source, CallGuest *guest, TaskMoment task, RingHead *ring,
                         Bytes record, const TickClock *clock, bool *sees_allocator)
{
    if (!guest->thread)
        TRY(call_source_find_thread(source, task, &guest->thread));
    if (*record.data == EVENT_VALUES)
        return handle_values(guest->thread, record);
    union {
        Event head;
        ThunkEvent thunk;
        EdgeEvent edge;
        RegionEvent region;
        CostEvent cost;
        ModuleEvent module;
    } event;
    memset(&event, 0, sizeof event);
    memcpy(&event, record.data, SMALLER(record.size, sizeof event));
    SpaceThread *thread;
    TRY(space_thread(&source->log.sink->space, task, &thread));
    switch (event.head.kind) {
    case EVENT_THUNK:
        return detours_add_thunk(&thread->process->detours, event.thunk.thunks, event.thunk.index,
                                 event.thunk.origin);
    case EVENT_EDGE:
        return call_counts_add(&guest->edges, &source->log, source->stacks, task, &event.edge);
    case EVENT_REGION_BEGIN:
    case EVENT_REGION_END:
        return handle_region(source, guest->thread, &event.region, task.time);
    case EVENT_COST:
        return handle_cost(source, &event.cost, clock);
    case EVENT_ASK_PLAN:
    case EVENT_PATCHED:
        return handle_module(source, thread->process, ring, &event.module, sees_allocator);
    default:
        return NULL;
    }
}

Error *call_source_see_fork(CallSource *source, TaskMoment child, uint32_t parent_tid)
{
    const CallThreadEntry *entry = table_find(&source->threads, &parent_tid);
    const CallThread *parent = entry ? entry->thread : NULL;
    if (!parent || parent->pid == child.pid || table_find(&source->threads, &child.tid))
        return NULL;
    CallThread *thread;
    TRY(call_source_find_thread(source, child, &thread));
    return call_thread_inherit(thread, parent, child.time);
}

Error *call_source_see_switch(CallSource *source, TaskMoment task, bool is_out)
{
    const CallThreadEntry *entry = table_find(&source->threads, &task.tid);
    // A forked child may never run a traced call.
    return entry && (entry->thread->written_time || source->log.least_time)
               ? call_thread_switch(entry->thread, is_out, task.time)
               : NULL;
}

Error *call_source_thread_ends(CallSource *source, TaskMoment task)
{
    CallThreadEntry entry;
    if (!table_take(&source->threads, &task.tid, &entry))
        return NULL;
    Error *error = call_thread_interrupt(entry.thread, task.time);
    destroy_thread(entry.thread);
    return error;
}

static Error *note_untraced(CallSource *source, const SpaceProcess *process)
{
    // A sample may come just before the news of an exec, when /proc shows the new program already.
    if (!process->is_known_from_exec || sink_may_have_missed(source->log.sink, process))
        return NULL;
    const Image *image = space_program(process);
    if (!source->options.is_on || !image || table_find(&source->plans, &image->id) ||
        table_find(&source->programs_judged, &image->id) || source->note_count++ >= MOST_NOTES)
        return NULL;
    uint32_t id;
    TRY(table_intern(&source->programs_judged, &image->id, &id));
    ObjectTraits traits = {0};
    if (image->object)
        TRY(object_traits(image->object, &traits));
    return sink_warn(source->log.sink, "the calls of %s are not traced: %s",
                     path_base_name(image->path),
                     traits.is_go       ? "it is a Go program; record it without --calls"
                     : traits.is_static ? "it is linked statically; link it dynamically, or record "
                                          "it without --calls"
                                        : "it did not load the runtime; it must be 64-bit, not "
                                          "setuid, and keep LD_PRELOAD and DPROF_RECORDING");
}

Error *call_source_process_ends(CallSource *source, const SpaceProcess *process, uint64_t time)
{
    for (size_t i = source->threads.count; i-- > 0;)
        if (source->threads.items[i].thread->pid == process->pid)
            TRY(call_source_thread_ends(
                source, (TaskMoment){process->pid, source->threads.items[i].tid, time}));
    ParkedEntry parked;
    if (table_take(&source->parked, &process->pid, &parked))
        destroy_parked(parked.calls);
    return note_untraced(source, process);
}

Error *call_source_interrupt(CallSource *source, uint64_t time)
{
    VECTOR_EACH (entry, &source->threads)
        TRY(call_thread_interrupt(entry->thread, time));
    return NULL;
}

Error *call_source_finish(CallSource *source, uint64_t time)
{
    Sink *sink = source->log.sink;
    TRY(call_source_interrupt(source, time));
    VECTOR_EACH (entry, &sink->space.processes)
        TRY(note_untraced(source, entry->process));
    VECTOR_EACH (choice, &source->options.choices)
        if (!choice->has_matched)
            TRY(sink_warn(
                sink,
                "no function matches '%s'; give a whole name, with any Class::, or a regular "
                "expression, and for a library's add @ and the start of its file's name; "
                "one that is always inlined cannot be traced",
                choice->text));
    VECTOR_EACH (request, &source->options.value_requests)
        if (!request->choice.has_matched)
            TRY(sink_warn(sink,
                          "no traced function matches '%s'; give a whole name or a regular "
                          "expression, and trace a library's own functions with -P",
                          request->choice.text));
    if (source->session && source->session->misses_later_libraries)
        TRY(sink_warn(sink, "libraries that were loaded by dlopen are not traced, since this "
                            "loader cannot be watched; link them, or use LD_PRELOAD"));
    if (source->session && source->session->misses_modules)
        TRY(sink_warn(sink, "some programs or libraries are not traced: no buffer was free as they "
                            "were loaded, or a process had over 4,096; record fewer at once"));
    return NULL;
}

Error *call_source_flush(CallSource *source, uint64_t now)
{
    VECTOR_EACH (entry, &source->threads)
        TRY(call_thread_flush(entry->thread, now));
    return NULL;
}

Error *call_source_resume(CallSource *source)
{
    // Regions and system calls come without a start, and the first segment has nothing to restate.
    if (LARGER(source->segment, 1) == source->log.sink->segment)
        return NULL;
    source->segment = source->log.sink->segment;
    if (source->options.is_on)
        TRY(write_tracing(source));
    VECTOR_EACH (entry, &source->threads)
        TRY(call_thread_restate(entry->thread));
    return NULL;
}
