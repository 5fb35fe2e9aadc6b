#include "capture/call_thread.h"

#include "capture/call_steps.h"

enum { LARGEST_RECORD = 256 << 10 };

void call_thread_free(CallThread *thread)
{
    vector_free(&thread->open);
    buffer_free(&thread->held_values);
    buffer_free(&thread->next_values);
    buffer_free(&thread->ops);
    buffer_free(&thread->gaps);
    buffer_free(&thread->values);
}

static Error *write_record(CallThread *thread)
{
    if (!buffer_size(&thread->ops))
        return NULL;
    TRY(buffer_check(&thread->ops));
    TRY(buffer_check(&thread->gaps));
    TRY(buffer_check(&thread->values));
    Sink *sink = thread->log->sink;
    TraceCalls calls = {0,
                        thread->start_time,
                        thread->written_time,
                        buffer_bytes(&thread->ops),
                        buffer_bytes(&thread->gaps),
                        buffer_bytes(&thread->values)};
    TRY(sink_write_thread(sink, (TaskMoment){thread->pid, thread->tid, thread->time},
                          &calls.thread));
    buffer_clear(&thread->ops);
    buffer_clear(&thread->gaps);
    buffer_clear(&thread->values);
    return trace_write(sink->writer, &(TraceItem){TRACE_CALLS, .calls = calls}, NULL);
}

Error *call_thread_write_if_full(CallThread *thread)
{
    size_t largest = SMALLER(LARGEST_RECORD, trace_chunk_size(thread->log->sink->writer) / 4);
    size_t size = buffer_size(&thread->gaps) + buffer_size(&thread->values);
    return size >= largest ? write_record(thread) : NULL;
}

Error *call_thread_begin_region(CallThread *thread, uint32_t function, uint64_t time)
{
    thread->time = LARGER(thread->time, time);
    TRY(forget_syscall(thread));
    TRY(push(thread, (OpenCall){innermost_place(thread), function, OPEN_IS_REGION}, (Bytes){0}));
    return call_thread_write_if_full(thread);
}

Error *call_thread_end_region(CallThread *thread, uint32_t function, uint64_t time)
{
    thread->time = LARGER(thread->time, time);
    TRY(forget_syscall(thread));
    size_t depth = thread->open.count;
    while (depth && thread->open.items[depth - 1].function != function)
        depth--;
    if (!depth)
        return NULL;
    // What began inside it and is still open, such as the destructor that ends it, goes on outside.
    AUTO_VECTOR OpenCalls inner = {0};
    TRY(set_aside(thread, depth, &inner));
    TRY(pop(thread, TRACE_OP_RETURN, (Bytes){0}));
    return put_back(thread, &inner);
}

Error *call_thread_switch(CallThread *thread, bool is_out, uint64_t time)
{
    uint64_t since = thread->off_cpu_since;
    thread->off_cpu_since = is_out ? time : 0;
    if (is_out || !since || !thread->open.count || thread->open.count >= MOST_OPEN)
        return NULL;
    OpenCall call = {vector_last(&thread->open)->place};
    TRY(call_functions_find_off_cpu(&thread->log->functions, &call.function));
    thread->time = LARGER(thread->time, since);
    TRY(push(thread, call, (Bytes){0}));
    thread->time = LARGER(thread->time, time);
    return pop(thread, TRACE_OP_RETURN, (Bytes){0});
}

Error *call_thread_begin_syscall(CallThread *thread, uint32_t function, uint64_t time, Bytes values)
{
    thread->time = LARGER(thread->time, time);
    TRY(forget_syscall(thread));
    return function ? push(thread, (OpenCall){innermost_place(thread), function, OPEN_IS_SYSCALL},
                           values)
                    : NULL;
}

Error *call_thread_end_syscall(CallThread *thread, uint64_t time, Bytes values)
{
    thread->time = LARGER(thread->time, time);
    if (is_in_syscall(thread))
        TRY(pop(thread, TRACE_OP_RETURN, values));
    return call_thread_write_if_full(thread);
}

Error *call_thread_inherit(CallThread *thread, const CallThread *parent, uint64_t time)
{
    thread->time = time;
    VECTOR_EACH (call, &parent->open)
        if (!(call->flags & OPEN_IS_SYSCALL))
            TRY(vector_push(&thread->open, (OpenCall){call->place, call->function,
                                                      call->flags | OPEN_IS_RESUMED, 0, time}));
    return NULL;
}

Error *call_thread_interrupt(CallThread *thread, uint64_t time)
{
    if (thread->off_cpu_since) {
        TRY(call_thread_switch(thread, false, time));
        thread->off_cpu_since = time;
    }
    thread->time = LARGER(thread->time, time);
    if (thread->written_time) // a forked child that made no call has nothing to show
        TRY(call_thread_flush(thread, thread->time));
    for (; thread->written_depth; thread->written_depth--)
        put_op(thread, TRACE_OP_UNFINISHED, thread->time, (Bytes){0});
    thread->written_time = LARGER(thread->written_time, thread->time);
    buffer_clear(&thread->held_values);
    VECTOR_EACH (call, &thread->open)
        *call =
            (OpenCall){call->place, call->function, call->flags | OPEN_IS_RESUMED, 0, call->time};
    return write_record(thread);
}

Error *call_thread_flush(CallThread *thread, uint64_t now)
{
    size_t depth = thread->written_depth;
    while (thread->log->least_time && !is_paused(thread) && depth < thread->open.count &&
           thread->open.items[depth].time + thread->log->least_time <= now)
        depth++;
    TRY(catch_up(thread, depth));
    return write_record(thread);
}

Error *call_thread_restate(CallThread *thread)
{
    for (size_t i = 0; i < thread->written_depth; i++)
        TRY(put_entry(thread, &thread->open.items[i], TRACE_OP_RESTATED, (Bytes){0}));
    return write_record(thread);
}
