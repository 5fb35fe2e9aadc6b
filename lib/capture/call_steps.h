// Opens and closes a thread's calls, and puts the operations for that into the record in hand.
// Private to call_thread.c and call_pairing.c; inline, since the second runs them for each event.
#pragma once

#include "capture/call_thread.h"

enum { MOST_OPEN = 1 << 24 };

static inline void put_op(CallThread *thread, uint64_t op, uint64_t time, Bytes values)
{
    time = LARGER(time, thread->written_time);
    if (!buffer_size(&thread->gaps))
        thread->start_time = thread->written_time = time;
    buffer_put_varint(&thread->ops, op + (values.size != 0));
    buffer_put_varint(&thread->gaps, time - thread->written_time);
    thread->written_time = time;
    if (values.size)
        buffer_put_sized(&thread->values, values.data, values.size);
}

static inline Error *put_entry(CallThread *thread, const OpenCall *call, TraceOp prefix,
                               Bytes values)
{
    CallLog *log = thread->log;
    uint32_t id;
    TRY(call_functions_write(&log->functions, log->sink, thread->pid, call->function, &id));
    if (prefix)
        buffer_put_varint(&thread->ops, prefix);
    log->count +=
        !prefix && !(call->flags & OPEN_IS_SYSCALL) && call->function != log->functions.off_cpu;
    put_op(thread, TRACE_OP_ENTER + 2 * (uint64_t)id, call->time, values);
    return NULL;
}

// Writes the entries of the first `depth` open calls.
static inline Error *catch_up(CallThread *thread, size_t depth)
{
    Buffer *held = &thread->held_values;
    size_t used = 0;
    for (; thread->written_depth < depth; thread->written_depth++) {
        OpenCall *call = &thread->open.items[thread->written_depth];
        Bytes values = {call->values_size ? held->bytes.items + used : NULL, call->values_size};
        used += values.size;
        call->values_size = 0;
        TRY(put_entry(thread, call, call->flags & OPEN_IS_RESUMED ? TRACE_OP_RESUMED : 0, values));
    }
    if (used)
        memmove(held->bytes.items, held->bytes.items + used, held->bytes.count -= used);
    return NULL;
}

static inline bool is_paused(const CallThread *thread)
{
    return thread->log->sink->is_paused;
}

static inline Error *push(CallThread *thread, OpenCall call, Bytes values)
{
    if (thread->open.count >= MOST_OPEN)
        return NULL;
    call.time = thread->time;
    call.flags |= is_paused(thread) ? OPEN_IS_RESUMED : 0;
    call.values_size = (uint32_t)values.size;
    buffer_put(&thread->held_values, values.data, values.size);
    TRY(buffer_check(&thread->held_values));
    TRY(vector_push(&thread->open, call));
    return thread->log->least_time || is_paused(thread) ? NULL
                                                        : catch_up(thread, thread->open.count);
}

// The innermost call stays just beyond the end of the vector.
static inline Error *pop(CallThread *thread, TraceOp op, Bytes value)
{
    const OpenCall *call = vector_last(&thread->open);
    if (!is_paused(thread) && thread->time - call->time >= thread->log->least_time)
        TRY(catch_up(thread, thread->open.count));
    if (thread->written_depth == thread->open.count) {
        put_op(thread, op, thread->time, value);
        thread->written_depth--;
    }
    thread->held_values.bytes.count -= call->values_size;
    thread->open.count--;
    return NULL;
}

static inline uint32_t innermost_place(const CallThread *thread)
{
    return thread->open.count ? vector_last(&thread->open)->place : 0;
}

static inline bool is_in_syscall(const CallThread *thread)
{
    return thread->open.count && (vector_last(&thread->open)->flags & OPEN_IS_SYSCALL);
}

// Any other event shows that the thread is back, though the exit was lost or comes late.
static inline Error *forget_syscall(CallThread *thread)
{
    return is_in_syscall(thread) ? pop(thread, TRACE_OP_RETURN, (Bytes){0}) : NULL;
}

static inline Error *set_aside(CallThread *thread, size_t depth, OpenCalls *inner)
{
    while (thread->open.count > depth) {
        TRY(vector_push(inner, *vector_last(&thread->open)));
        TRY(pop(thread, TRACE_OP_UNFINISHED, (Bytes){0}));
    }
    return NULL;
}

static inline Error *put_back(CallThread *thread, OpenCalls *inner)
{
    while (inner->count) {
        OpenCall call = inner->items[--inner->count];
        call.flags |= OPEN_IS_RESUMED;
        TRY(push(thread, call, (Bytes){0}));
    }
    return NULL;
}
