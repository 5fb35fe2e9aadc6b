#include "replay/call_events.h"

#include "base/file.h"
#include "profile/trail.h"
#include "replay/call_merge.h"
#include "replay/values.h"
#include "syscalls/text.h"

enum { FIRST_SPACING = 1 << 14 };

typedef struct {
    EventSource source;
    CallIndex index;
    int fd;
    Trail trail; // of streams, left by all that have read
} Source;

typedef VECTOR(Call) CallStack;

typedef enum { RESTATING, READING, CLOSING } Stage;

typedef struct {
    EventStream stream;
    CallMerge merge;
    VECTOR(CallStack) stacks; // by lane
    size_t open_count;
    uint64_t count; // the operations that have been used
    uint64_t time;  // the latest of them
    uint64_t to;
    Stage stage;
    size_t lane, depth;  // how far it has come with restating or closing
    CallOutcome outcome; // for closing
    Buffer values;       // of the last event
} Stream;

static void close_stream(EventStream *events)
{
    Stream *stream = (Stream *)events;
    call_merge_free(&stream->merge);
    VECTOR_EACH (stack, &stream->stacks)
        vector_free(stack);
    vector_free(&stream->stacks);
    buffer_free(&stream->values);
    free(stream);
}

static Error *copy_stream(const EventStream *events, EventStream **made, size_t *size)
{
    const Stream *stream = (const Stream *)events;
    Stream *copy = NULL;
    TRY(ALLOCATE(&copy, 1));
    *made = &copy->stream;
    *copy = *stream;
    copy->merge = (CallMerge){0};
    copy->stacks = (typeof(copy->stacks)){0};
    copy->values = (Buffer){0};
    TRY(call_merge_copy(&stream->merge, &copy->merge));
    TRY(vector_resize(&copy->stacks, stream->stacks.count));
    for (size_t i = 0; i < stream->stacks.count; i++)
        TRY(vector_copy(&copy->stacks.items[i], &stream->stacks.items[i]));
    *size = vector_bytes(&copy->merge.lanes) + vector_bytes(&copy->stacks) +
            stream->open_count * sizeof(Call);
    return NULL;
}

static void release_mark(void *stream)
{
    close_stream(stream);
}

static Error *leave_mark(const Stream *stream, Trail *trail)
{
    SCOPED(events_release) EventStream *copy = NULL;
    size_t size = 0;
    TRY(copy_stream(&stream->stream, &copy, &size));
    return trail_add(trail, (TrailMark){stream->count, TAKE(copy), size});
}

// Filling two is faster than copying one: wide loads would wait for these narrow stores.
INLINED void fill_call(Call *call, const Stream *stream, const MergedOp *merged, uint64_t time)
{
    const TraceCallOp *op = merged->op;
    call->id = stream->count;
    call->start = time;
    call->lane = merged->record->thread.lane;
    call->depth = (uint32_t)stream->stacks.items[call->lane].count;
    call->thread = merged->record->thread.thread;
    call->form = merged->record->functions[op->function];
    const IndexedFunction *function = &stream->merge.index->functions.items[call->form];
    call->function = function->function;
    call->kind = function->kind;
    call->beginning = op->restated ? CALL_BEGAN_EARLIER : op->resumed ? CALL_RESUMED : CALL_ENTERED;
}

static Error *enter(Stream *stream, const MergedOp *merged, Event *event)
{
    if (stream->open_count == MOST_OPEN_CALLS)
        return error_new("the trace has more than %s calls open at once, which is the limit; "
                         "record with --depth",
                         units_count(MOST_OPEN_CALLS).text);
    CallStack *stack = &stream->stacks.items[merged->record->thread.lane];
    TRY(vector_reserve(stack, stack->count + 1));
    event->kind = EVENT_ENTRY;
    fill_call(&event->call, stream, merged, event->time);
    fill_call(&stack->items[stack->count], stream, merged, event->time);
    stack->count++;
    stream->open_count++;
    return NULL;
}

static void leave(Stream *stream, CallStack *stack, CallOutcome outcome, Event *event)
{
    event->kind = EVENT_EXIT;
    event->outcome = outcome;
    event->call = stack->items[--stack->count];
    stream->open_count--;
}

// The record that they lie in may go as the operation is taken.
static Error *keep_values(Stream *stream, Bytes values, Event *event)
{
    buffer_clear(&stream->values);
    buffer_put(&stream->values, values.data, SMALLER(values.size, LARGEST_EVENT_VALUES));
    event->values = buffer_bytes(&stream->values);
    return buffer_check(&stream->values);
}

// Leaves the event at EVENT_NONE for an exit whose entry was lost, and at the end.
static Error *read_op(Stream *stream, Event *event)
{
    Source *source = (Source *)stream->stream.source;
    if (stream->count >= source->trail.next)
        TRY(leave_mark(stream, &source->trail));
    MergedOp merged;
    TRY(call_merge_peek(&stream->merge, &merged));
    source->source.is_damaged |= stream->merge.is_damaged;
    const TraceCallOp *op = merged.op;
    uint64_t start = source->index.start_time;
    event->time = op ? LARGER(op->time, start) - start : 0;
    if (!op || (stream->to && event->time >= stream->to)) {
        stream->stage = CLOSING;
        stream->lane = 0;
        stream->outcome = op ? CALL_GOES_ON : CALL_UNFINISHED;
        return NULL;
    }
    CallStack *stack = &stream->stacks.items[merged.record->thread.lane];
    if (op->kind == TRACE_OP_ENTER)
        TRY(enter(stream, &merged, event));
    else if (stack->count)
        leave(stream, stack,
              op->kind == TRACE_OP_LEAVE        ? CALL_LEFT
              : op->kind == TRACE_OP_UNFINISHED ? CALL_UNFINISHED
                                                : CALL_RETURNED,
              event);
    if (op->values.size && event->kind != EVENT_NONE)
        TRY(keep_values(stream, op->values, event));
    stream->time = LARGER(stream->time, event->time);
    stream->count++;
    call_merge_take(&stream->merge);
    return NULL;
}

static void restate(Stream *stream, Event *event)
{
    for (; stream->lane < stream->stacks.count; stream->lane++, stream->depth = 0) {
        const CallStack *stack = &stream->stacks.items[stream->lane];
        if (stream->depth < stack->count) {
            Call call = stack->items[stream->depth++];
            call.beginning = CALL_BEGAN_EARLIER;
            *event = (Event){EVENT_ENTRY, .time = call.start, .call = call};
            return;
        }
    }
    stream->stage = READING;
}

static void close_call(Stream *stream, Event *event)
{
    for (; stream->lane < stream->stacks.count; stream->lane++) {
        CallStack *stack = &stream->stacks.items[stream->lane];
        if (stack->count) {
            event->time = stream->outcome == CALL_GOES_ON ? stream->to : stream->time;
            leave(stream, stack, stream->outcome, event);
            return;
        }
    }
}

static Error *next_event(EventStream *events, Event *event)
{
    Stream *stream = (Stream *)events;
    event->kind = EVENT_NONE;
    event->outcome = CALL_RETURNED;
    event->values = (Bytes){0};
    if (stream->stage == RESTATING)
        restate(stream, event);
    while (stream->stage == READING && event->kind == EVENT_NONE)
        TRY(read_op(stream, event));
    if (stream->stage == CLOSING)
        close_call(stream, event);
    return NULL;
}

static Error *open_stream(EventSource *events, TimeRange range, EventStream **opened)
{
    const Trail *trail = &((Source *)events)->trail;
    size_t nearest = trail->marks.count - 1, size;
    while (nearest && ((const Stream *)trail->marks.items[nearest].state)->time >= range.from)
        nearest--;
    TRY(copy_stream(trail->marks.items[nearest].state, opened, &size));
    Stream *stream = (Stream *)*opened;
    stream->to = range.from;
    while (range.from && stream->stage == READING)
        TRY(read_op(stream, &(Event){0}));
    // Calls that a trace leaves open end with it, and so before a range that begins later.
    bool is_past = stream->stage == CLOSING && stream->outcome == CALL_UNFINISHED;
    stream->stage = is_past ? CLOSING : RESTATING;
    stream->lane = is_past ? stream->stacks.count : 0;
    stream->depth = 0;
    stream->to = range.to;
    return NULL;
}

static Bytes signature_of(const EventSource *source, const Call *call)
{
    return ((const Source *)source)->index.functions.items[call->form].signature;
}

static void put_arguments(const EventSource *source, const Call *call, Bytes values, Buffer *out)
{
    if (call->kind == CALL_OF_KERNEL)
        syscall_put_arguments(signature_of(source, call), values, out);
    else
        values_put_arguments(signature_of(source, call), values, out);
}

static void put_result(const EventSource *source, const Call *call, Bytes values, Buffer *out)
{
    if (call->kind == CALL_OF_KERNEL)
        syscall_put_result(signature_of(source, call), values, out);
    else
        values_put_result(signature_of(source, call), values, out);
}

static void destroy(EventSource *events)
{
    Source *source = (Source *)events;
    trail_free(&source->trail);
    call_index_free(&source->index);
    file_close(&source->fd);
    free(source);
}

Error *call_events_create(CallIndex *index, int *fd, TimeRange range, EventSource **made)
{
    static const EventSourceType type = {open_stream,   next_event, copy_stream, close_stream,
                                         put_arguments, put_result, destroy};
    Source *source = NULL;
    TRY(ALLOCATE(&source, 1));
    *source = (Source){
        {&type, (uint32_t)index->lanes.count, range}, *index, *fd, {release_mark, FIRST_SPACING}};
    *index = (CallIndex){0};
    *fd = -1;
    *made = &source->source;

    Stream *first = NULL;
    TRY(ALLOCATE(&first, 1));
    *first = (Stream){{*made}, .stage = READING};
    TRY(trail_add(&source->trail, (TrailMark){0, first}));
    TRY(call_merge_init(&first->merge, &source->index, source->fd));
    return vector_resize(&first->stacks, source->source.lane_count);
}
