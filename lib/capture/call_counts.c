#include "capture/call_counts.h"

// Where a library is traced too, a call into it comes by twice: first as an import.
static Error *repeats_import(CallFunctions *functions, const EdgeEvent *event, bool *repeats)
{
    const CallFunction *function = &functions->all.items[event->function];
    ImportCall call = {{event->return_address, function->name}};
    bool is_import = function->kind == TRACE_FUNCTION_IMPORT;
    *repeats = !is_import && table_find(&functions->import_calls, &call.key);
    uint32_t id;
    return is_import ? table_intern(&functions->import_calls, &call.key, &id) : NULL;
}

Error *call_counts_add(Edges *edges, CallLog *log, LastingStacks *stacks, TaskMoment task,
                       const EdgeEvent *event)
{
    if (!event->function || event->function >= log->functions.all.count)
        return NULL;
    bool repeats;
    TRY(repeats_import(&log->functions, event, &repeats));
    if (repeats)
        return NULL;
    EdgeKey key = {event->return_address, event->function, SMALLER(event->counter, RING_COUNTERS)};
    Edge *edge;
    TRY(table_put(edges, &key, &edge));
    edge->counted++;
    if (edge->caller)
        return NULL;
    SpaceThread *thread;
    TRY(space_thread(&log->sink->space, task, &thread));
    UnwoundFrame frame = {space_find_mapping(thread->process, key.return_address - 1),
                          key.return_address - 1};
    PlacedFrame placed;
    TRY(sink_place_frame(log->sink, thread->process, frame, task.time, &placed));
    stacks->frames.count = 0;
    TRY(vector_push(&stacks->frames, placed));
    return lasting_stacks_add(stacks, &edge->caller);
}

Error *call_counts_flush(Edges *edges, CallLog *log, const LastingStacks *stacks, TaskMoment task,
                         const RingHead *ring)
{
    Sink *sink = log->sink;
    AUTO_VECTOR VECTOR(TraceCallCount) records = {0};
    VECTOR_EACH (edge, edges) {
        uint64_t total = edge->key.counter == RING_COUNTERS
                             ? edge->counted
                             : ring->counters[edge->key.counter].count;
        TraceCallCount record = {.time = task.time, .count = total - edge->written};
        edge->written = total;
        if (!record.count || sink->is_paused)
            continue;
        log->count += record.count;
        log->untimed_count += record.count;
        TRY(sink_write_thread(sink, task, &record.thread));
        TRY(call_functions_write(&log->functions, sink, task.pid, edge->key.function,
                                 &record.function));
        TRY(lasting_stacks_write(stacks, sink, edge->caller, 0, &record.stack));
        TRY(vector_push(&records, record));
    }
    // Only now, so that the new stacks make one batch.
    VECTOR_EACH (record, &records)
        TRY(trace_write(sink->writer, &(TraceItem){TRACE_CALL_COUNT, .call_count = *record}, NULL));
    return NULL;
}
