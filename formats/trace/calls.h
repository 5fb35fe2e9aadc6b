// Reads the operations of a calls record one by one. It is inline, as there may be billions.
#pragma once

#include "base/cursor.h"
#include "formats/trace/format.h"

typedef struct {
    TraceOp kind;           // TRACE_OP_ENTER, or one of the four ways out; never a prefix
    uint32_t function;      // of an entry: its number in the segment
    bool resumed, restated; // of an entry
    bool has_values;
    Bytes values;
    uint64_t time;
} TraceCallOp;

typedef struct {
    const uint8_t *at, *end;
} TraceCallColumn;

typedef struct {
    TraceCallColumn ops, gaps, values;
    uint64_t time;
    uint32_t function_count;
    bool failed; // the record is damaged
} TraceCallCursor;

static inline TraceCallColumn trace_call_column(Bytes bytes)
{
    return (TraceCallColumn){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data};
}

// `function_count` is how many the segment has defined.
static inline TraceCallCursor trace_calls_open(const TraceCalls *calls, size_t function_count)
{
    return (TraceCallCursor){trace_call_column(calls->ops), trace_call_column(calls->gaps),
                             trace_call_column(calls->values), calls->time,
                             (uint32_t)SMALLER(function_count, UINT32_MAX)};
}

// Unlike a Cursor, a column stays in two registers.
INLINED bool trace_call_number(TraceCallColumn *column, uint64_t *number)
{
    if (__builtin_expect(column->at == column->end, 0))
        return false;
    *number = *column->at++;
    if (__builtin_expect(*number < 0x80, 1))
        return true;
    *number &= 0x7f;
    for (unsigned shift = 7; shift < 64 && column->at != column->end; shift += 7) {
        uint8_t byte = *column->at++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

INLINED bool trace_call_values(TraceCallColumn *column, Bytes *values)
{
    uint64_t size;
    if (!trace_call_number(column, &size) || size > (uint64_t)(column->end - column->at))
        return false;
    *values = (Bytes){column->at, size};
    column->at += size;
    return true;
}

INLINED bool trace_call_decode(TraceCallCursor *cursor, TraceCallOp *op)
{
    uint64_t code, gap;
    *op = (TraceCallOp){0};
    if (!trace_call_number(&cursor->ops, &code))
        return false;
    while (__builtin_expect(code == TRACE_OP_RESUMED || code == TRACE_OP_RESTATED, 0)) {
        op->resumed |= code == TRACE_OP_RESUMED;
        op->restated |= code == TRACE_OP_RESTATED;
        if (!trace_call_number(&cursor->ops, &code))
            return false;
    }
    if (!trace_call_number(&cursor->gaps, &gap))
        return false;
    op->time = cursor->time += gap;
    if (code >= TRACE_OP_ENTER) {
        if ((code - TRACE_OP_ENTER) / 2 >= cursor->function_count)
            return false;
        op->kind = TRACE_OP_ENTER;
        op->function = (uint32_t)((code - TRACE_OP_ENTER) / 2);
        op->has_values = code & 1;
    } else {
        if (code > TRACE_OP_UNFINISHED)
            return false;
        op->kind = (TraceOp)code;
        op->has_values = code == TRACE_OP_RETURN_VALUE;
    }
    return __builtin_expect(!op->has_values, 1) || trace_call_values(&cursor->values, &op->values);
}

// False at the end of the record, and at damage, which sets `failed`. Nothing here says that there
// is an open call for a way out to end.
INLINED bool trace_calls_next(TraceCallCursor *cursor, TraceCallOp *op)
{
    if (cursor->ops.at == cursor->ops.end)
        return false;
    if (__builtin_expect(trace_call_decode(cursor, op), 1))
        return true;
    cursor->ops.at = cursor->ops.end;
    cursor->failed = true;
    return false;
}

// Of the first operation that is not restated, or UINT64_MAX. The time that the gaps count from may
// be long past, in a thread that has slept.
static inline uint64_t trace_calls_first_time(const TraceCalls *calls)
{
    TraceCallCursor cursor = trace_calls_open(calls, UINT32_MAX);
    for (TraceCallOp op; trace_calls_next(&cursor, &op);)
        if (!op.restated)
            return op.time;
    return UINT64_MAX;
}
