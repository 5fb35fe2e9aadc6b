#include "formats/trace/writer.h"

#include "base/compression.h"
#include "base/file.h"
#include "base/table.h"
#include "formats/trace/calls.h"

enum {
    USUAL_CHUNK = 1 << 20,        // a chunk that grows past this is written at once
    LEAST_CALLS_APART = 32 << 10, // fewer bytes of calls are not worth a chunk of their own
    FRAME_SLACK = 1 << 10,        // more than compression adds to a chunk that it cannot shrink
    SAMPLE_TICK = 1000,           // ns; the digits below would be noise, and most of the file
};

typedef enum { COLUMN_METRIC, COLUMN_THREAD, COLUMN_TIME, COLUMN_STACK, COLUMN_WEIGHT } Column;

// Like values stand together, which is what makes them compress.
typedef struct {
    uint64_t count;
    uint64_t last_tick;
    Buffer columns[TRACE_MOST_COLUMNS];
} Batch;

// Keyed by the frame's value, so that a known node costs one lookup.
typedef struct {
    uint64_t offset;
    uint32_t module, parent;
} Node;

typedef struct {
    TraceFrame frame;
    uint32_t stack;
} Step;

struct TraceWriter {
    int fd;
    uint64_t bytes_written;
    TraceOutput output;
    uint64_t size_limit; // less the room for the end; 0 for none
    uint64_t written_at; // kept only under a limit
    bool has_overflowed;
    ZstdEncoder encoder;
    Buffer chunk, payload;
    Buffer calls; // their records, which follow the chunk's others
    TraceCallsAhead ahead;
    Batch frames, stacks, samples, heap_changes;

    // Of the segment:
    uint32_t counts[TRACE_FUNCTION + 1]; // by kind
    VECTOR(uint64_t) periods;            // by metric
    TABLE(Node) frame_table;             // with no parents
    TABLE(Node) node_table;              // a stack's id is its index plus one
    VECTOR(Step) last_stack;             // root first; the next stack usually starts the same way
    uint32_t last_base;                  // what that lay beneath
    uint32_t highest_stack;              // that a sample has used
};

Error *trace_writer_create(int fd, TraceWriter **writer)
{
    TRY(ALLOCATE(writer, 1));
    (*writer)->fd = fd;
    return NULL;
}

void trace_writer_destroy(TraceWriter *writer)
{
    if (!writer)
        return;
    zstd_encoder_free(&writer->encoder);
    buffer_free(&writer->chunk);
    buffer_free(&writer->payload);
    buffer_free(&writer->calls);
    for (size_t i = 0; i < TRACE_MOST_COLUMNS; i++) {
        buffer_free(&writer->frames.columns[i]);
        buffer_free(&writer->stacks.columns[i]);
        buffer_free(&writer->samples.columns[i]);
        buffer_free(&writer->heap_changes.columns[i]);
    }
    vector_free(&writer->periods);
    table_free(&writer->frame_table);
    table_free(&writer->node_table);
    vector_free(&writer->last_stack);
    free(writer);
}

void trace_writer_divert(TraceWriter *writer, TraceOutput output)
{
    writer->output = output;
}

void trace_writer_limit(TraceWriter *writer, uint64_t size)
{
    enum { ROOM_FOR_END = 128 };
    writer->size_limit = size ? size - ROOM_FOR_END : 0;
}

static uint64_t room_left(const TraceWriter *writer)
{
    return writer->size_limit ? writer->size_limit - writer->bytes_written : UINT64_MAX;
}

bool trace_is_nearly_full(const TraceWriter *writer)
{
    // For the last drain, and the names that come at the end.
    uint64_t margin = SMALLER(LARGER(writer->size_limit / 16, 8 << 10), 2 * USUAL_CHUNK);
    return writer->has_overflowed || room_left(writer) < margin;
}

// For bytes that make sense only if all are written.
static void claim_room(TraceWriter *writer, uint64_t size)
{
    writer->has_overflowed |= size > room_left(writer);
}

static Error *write_bytes(TraceWriter *writer, Bytes bytes, bool starts_segment)
{
    claim_room(writer, bytes.size);
    if (writer->has_overflowed)
        return NULL;
    if (writer->size_limit)
        writer->written_at = clock_ns(CLOCK_MONOTONIC);
    const TraceOutput *output = &writer->output;
    TRY(output->take ? output->take(output->context, bytes, starts_segment)
                     : file_write_all(writer->fd, bytes));
    writer->bytes_written += bytes.size;
    return NULL;
}

// Moves writer->payload into the chunk as one record.
static Error *add_record(TraceWriter *writer, TraceKind kind)
{
    Buffer *records = kind == TRACE_CALLS ? &writer->calls : &writer->chunk;
    buffer_put_varint(records, kind);
    buffer_put_sized(records, writer->payload.bytes.items, buffer_size(&writer->payload));
    buffer_clear(&writer->payload);
    TRY(buffer_check(&writer->payload));
    return buffer_check(records);
}

static Error *add_batch(TraceWriter *writer, TraceKind kind, Batch *batch)
{
    if (!batch->count)
        return NULL;
    buffer_put_varint(&writer->payload, batch->count);
    if (trace_batch_has_times(kind))
        buffer_put_varint(&writer->payload, SAMPLE_TICK);
    for (size_t i = 0; i < trace_column_count(kind); i++) {
        Buffer *column = &batch->columns[i];
        TRY(buffer_check(column));
        buffer_put_sized(&writer->payload, column->bytes.items, buffer_size(column));
        buffer_clear(column);
    }
    batch->count = batch->last_tick = 0;
    return add_record(writer, kind);
}

static Error *add_batches(TraceWriter *writer)
{
    TRY(add_batch(writer, TRACE_FRAME, &writer->frames));
    TRY(add_batch(writer, TRACE_STACK, &writer->stacks));
    TRY(add_batch(writer, TRACE_SAMPLE, &writer->samples));
    return add_batch(writer, TRACE_HEAP_CHANGE, &writer->heap_changes);
}

static Error *write_chunk(TraceWriter *writer)
{
    TRY(buffer_check(&writer->chunk));
    Bytes chunk = buffer_bytes(&writer->chunk);
    if (!chunk.size)
        return NULL;
    buffer_clear(&writer->chunk);
    Bytes frame;
    TRY(zstd_encode(&writer->encoder, chunk, &frame));
    return write_bytes(writer, frame, false);
}

// Adds the waiting calls to the chunk; or if they are many, writes it and then them.
static Error *add_calls(TraceWriter *writer)
{
    Bytes calls = buffer_bytes(&writer->calls), frame;
    TraceItem ahead = {TRACE_CALLS_AHEAD, .calls_ahead = writer->ahead};
    buffer_clear(&writer->calls);
    writer->ahead = (TraceCallsAhead){0};
    if (calls.size < LEAST_CALLS_APART) {
        if (calls.size)
            buffer_put(&writer->chunk, calls.data, calls.size);
        return NULL;
    }
    TRY(zstd_encode(&writer->encoder, calls, &frame));
    // The encoder is needed again before this is written.
    buffer_put(&writer->calls, frame.data, frame.size);
    TRY(buffer_check(&writer->calls));
    frame = buffer_bytes(&writer->calls);
    buffer_clear(&writer->calls);
    ahead.calls_ahead.size = frame.size;
    trace_item_encode(&ahead, &writer->payload);
    TRY(add_record(writer, ahead.kind));
    claim_room(writer, buffer_size(&writer->chunk) + FRAME_SLACK + frame.size);
    TRY(write_chunk(writer));
    return write_bytes(writer, frame, false);
}

Error *trace_flush(TraceWriter *writer)
{
    TRY(add_batches(writer));
    TRY(add_calls(writer));
    return write_chunk(writer);
}

static void count_calls(TraceCallsAhead *ahead, const TraceCalls *calls)
{
    uint64_t time = trace_calls_first_time(calls);
    ahead->time = ahead->count++ ? SMALLER(ahead->time, time) : time;
    ahead->end_time = LARGER(ahead->end_time, calls->end_time);
}

uint64_t trace_chunk_size(const TraceWriter *writer)
{
    uint64_t most = writer->output.take ? writer->output.chunk_size : room_left(writer) / 2;
    return SMALLER(LARGER(most, FRAME_SLACK), USUAL_CHUNK);
}

static Error *flush_if_large(TraceWriter *writer)
{
    enum { USUAL_ENTRY_SIZE = 8 };
    uint64_t entries = writer->frames.count + writer->stacks.count + writer->samples.count +
                       2 * writer->heap_changes.count;
    bool is_large =
        buffer_size(&writer->chunk) + buffer_size(&writer->calls) + entries * USUAL_ENTRY_SIZE >=
        trace_chunk_size(writer);
    return is_large ? trace_flush(writer) : NULL;
}

Error *trace_begin_segment(TraceWriter *writer, const TraceRecording *recording)
{
    TRY(trace_flush(writer));
    memset(writer->counts, 0, sizeof writer->counts);
    writer->periods.count = writer->last_stack.count = writer->highest_stack = 0;
    table_free(&writer->frame_table);
    table_free(&writer->node_table);
    uint8_t header[TRACE_HEADER_SIZE];
    trace_header_encode(header);
    if (writer->bytes_written)
        claim_room(writer, recording->command.size + 4 * FRAME_SLACK);
    TRY(write_bytes(writer, (Bytes){header, sizeof header}, true));
    return trace_write(writer, &(TraceItem){TRACE_RECORDING, .recording = *recording}, NULL);
}

// There is always room for it. After an overflow, the trace ends with the last chunk that fitted.
static Error *end_within_limit(TraceWriter *writer, TraceEnd end)
{
    TRY(trace_flush(writer));
    if (writer->has_overflowed)
        end = (TraceEnd){writer->written_at, TRACE_SIZE_REACHED};
    writer->size_limit = 0;
    writer->has_overflowed = false;
    trace_item_encode(&(TraceItem){TRACE_END, .end = end}, &writer->payload);
    return add_record(writer, TRACE_END);
}

Error *trace_write(TraceWriter *writer, const TraceItem *item, uint32_t *id)
{
    if (item->kind == TRACE_END && writer->size_limit)
        return end_within_limit(writer, item->end);
    if (item->kind == TRACE_END || item->kind == TRACE_MARK)
        TRY(add_batches(writer));
    if (item->kind == TRACE_END)
        TRY(add_calls(writer));
    if (item->kind == TRACE_CALLS)
        count_calls(&writer->ahead, &item->calls);
    if (item->kind == TRACE_CALL_COUNT || item->kind == TRACE_SYSCALL) {
        TRY(add_batch(writer, TRACE_FRAME, &writer->frames));
        TRY(add_batch(writer, TRACE_STACK, &writer->stacks));
    }
    // Calls come so fast that the target may have to wait for their compression.
    writer->encoder.is_hasty |= item->kind == TRACE_CALLS;
    if (item->kind == TRACE_METRIC)
        TRY(vector_push(&writer->periods, item->metric.period));
    if (item->kind < COUNT_OF(writer->counts)) {
        if (id)
            *id = writer->counts[item->kind];
        writer->counts[item->kind]++;
    }
    trace_item_encode(item, &writer->payload);
    TRY(add_record(writer, item->kind));
    return flush_if_large(writer);
}

static void writer_release(TraceWriter **writer)
{
    trace_writer_destroy(*writer);
}

Error *trace_append_end(int fd, const TraceEnd *end)
{
    SCOPED(writer_release) TraceWriter *writer = NULL;
    TRY(trace_writer_create(fd, &writer));
    TRY(trace_write(writer, &(TraceItem){TRACE_END, .end = *end}, NULL));
    return trace_flush(writer);
}

static Error *add_node(TraceWriter *writer, Node node, uint32_t stack)
{
    size_t known_frames = writer->frame_table.count;
    uint32_t frame;
    TRY(table_intern(&writer->frame_table, &((Node){node.offset, node.module, 0}), &frame));
    if (frame == known_frames) {
        buffer_put_varint(&writer->frames.columns[0], node.module);
        buffer_put_varint(&writer->frames.columns[1], node.offset);
        writer->frames.count++;
    }
    // The usual cases, a child of the node before and a frame that is new, are both 0.
    buffer_put_varint(&writer->stacks.columns[0], node.parent == stack - 1 ? 0 : node.parent + 1);
    buffer_put_varint(&writer->stacks.columns[1], frame == known_frames ? 0 : frame + 1);
    writer->stacks.count++;
    return NULL;
}

Error *trace_write_stack(TraceWriter *writer, const TraceFrame *frames, size_t count,
                         uint32_t *stack)
{
    return trace_extend_stack(writer, 0, frames, count, stack);
}

Error *trace_extend_stack(TraceWriter *writer, uint32_t base, const TraceFrame *frames,
                          size_t count, uint32_t *stack)
{
    if (base != writer->last_base)
        writer->last_stack.count = 0;
    writer->last_base = base;
    TRY(vector_reserve(&writer->last_stack, count));
    Step *steps = writer->last_stack.items;
    size_t depth = 0;
    for (size_t most = SMALLER(count, writer->last_stack.count); depth < most; depth++) {
        TraceFrame frame = frames[count - 1 - depth];
        if (frame.offset != steps[depth].frame.offset || frame.module != steps[depth].frame.module)
            break;
    }
    *stack = depth ? steps[depth - 1].stack : base;
    for (writer->last_stack.count = depth; depth < count; writer->last_stack.count = ++depth) {
        TraceFrame frame = frames[count - 1 - depth];
        Node node = {frame.offset, frame.module, *stack};
        size_t known_nodes = writer->node_table.count;
        uint32_t index;
        TRY(table_intern(&writer->node_table, &node, &index));
        *stack = index + 1;
        if (index == known_nodes)
            TRY(add_node(writer, node, *stack));
        steps[depth] = (Step){frame, *stack};
    }
    return NULL;
}

static void put_time(Batch *batch, Buffer *column, uint64_t time)
{
    uint64_t tick = time / SAMPLE_TICK;
    buffer_put_signed(column, (int64_t)(tick - batch->last_tick));
    batch->last_tick = tick;
}

Error *trace_write_sample(TraceWriter *writer, const TraceSample *sample)
{
    Buffer *columns = writer->samples.columns;
    buffer_put_varint(&columns[COLUMN_METRIC], sample->metric);
    buffer_put_varint(&columns[COLUMN_THREAD], sample->thread);
    put_time(&writer->samples, &columns[COLUMN_TIME], sample->time);

    // A new stack is a small step beyond the highest so far; an old one is its own id.
    bool is_new = sample->stack > writer->highest_stack;
    uint64_t code = is_new ? sample->stack - writer->highest_stack : sample->stack;
    buffer_put_varint(&columns[COLUMN_STACK], code << 1 | is_new);
    writer->highest_stack = LARGER(writer->highest_stack, sample->stack);

    bool is_period = sample->weight == writer->periods.items[sample->metric];
    buffer_put_varint(&columns[COLUMN_WEIGHT], is_period ? 0 : sample->weight + 1);
    writer->samples.count++;
    return flush_if_large(writer);
}

Error *trace_write_heap_change(TraceWriter *writer, const TraceHeapChange *change)
{
    Batch *batch = &writer->heap_changes;
    Buffer *column = batch->columns;
    buffer_put_varint(column++, change->thread);
    buffer_put_varint(column++, change->stack);
    put_time(batch, column++, change->time);
    buffer_put_varint(column++, change->flags);
    // Where nearly all that is freed is short-lived, little is left of the third amount.
    TraceAmount long_lived = {
        change->allocated.parts - change->growth.parts - change->short_lived.parts,
        change->allocated.bytes - change->growth.bytes - change->short_lived.bytes};
    const TraceAmount amounts[] = {change->allocated, change->growth, long_lived};
    int64_t unit = change->flags & TRACE_ESTIMATED ? 1 : TRACE_PARTS_OF_BLOCK;
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        buffer_put_signed(column++, amounts[i].parts / unit);
        buffer_put_signed(column++, amounts[i].bytes);
    }
    batch->count++;
    return flush_if_large(writer);
}

size_t trace_frame_count(const TraceWriter *writer)
{
    return writer->frame_table.count;
}

TraceFrame trace_frame_at(const TraceWriter *writer, size_t index)
{
    Node frame = writer->frame_table.items[index];
    return (TraceFrame){frame.offset, frame.module};
}

size_t trace_stack_count(const TraceWriter *writer)
{
    return writer->node_table.count;
}

uint64_t trace_bytes_written(const TraceWriter *writer)
{
    return writer->bytes_written;
}
