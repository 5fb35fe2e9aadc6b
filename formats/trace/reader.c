#include "formats/trace/reader.h"

#include "formats/trace/chunks.h"

typedef struct {
    TraceKind kind;
    uint64_t left;
    size_t column_count;
    Cursor columns[TRACE_MOST_COLUMNS];
    uint64_t tick, tick_size;
} Batch;

// What the segment has defined so far.
typedef struct {
    bool has_recording;
    uint64_t modules, threads, functions, frames, stacks;
    uint64_t used_frames, highest_stack;
} Counts;

struct TraceReader {
    const char *name;
    ChunkReader chunks;
    TraceEnding ending;
    bool ended;
    Cursor records;
    Batch batch;
    Counts counts;
    VECTOR(uint64_t) periods; // by metric
};

static Error *explain_foreign(const char *name, Bytes start)
{
    if (!start.size)
        return error_new("%s is empty; record again with 'dprof record'", name);
    if (trace_header_begins(start))
        return error_new("%s is cut short before its first sample; record again", name);
    return error_new("%s is not a dprof trace; make one with 'dprof record'", name);
}

Error *trace_reader_open(int fd, const char *name, TraceReader **opened)
{
    return trace_reader_open_after((Bytes){0}, fd, name, opened);
}

Error *trace_reader_open_after(Bytes taken, int fd, const char *name, TraceReader **opened)
{
    TRY(ALLOCATE(opened, 1));
    TraceReader *reader = *opened;
    reader->name = name;
    TRY(chunk_reader_init(&reader->chunks, fd));
    chunk_reader_put_back(&reader->chunks, taken);
    Bytes start;
    TRY(error_wrap(chunk_reader_peek(&reader->chunks, TRACE_HEADER_SIZE, &start), "cannot read %s",
                   name));
    if (start.size < TRACE_HEADER_SIZE || !trace_header_decode(start.data, &reader->ending.version))
        return explain_foreign(name, start);
    if (reader->ending.version > TRACE_VERSION)
        return error_new("%s has trace format %u, and this dprof reads up to %d; upgrade dprof",
                         name, reader->ending.version, TRACE_VERSION);
    return NULL;
}

void trace_reader_close(TraceReader *reader)
{
    if (!reader)
        return;
    chunk_reader_free(&reader->chunks);
    vector_free(&reader->periods);
    free(reader);
}

TraceEnding trace_reader_ending(const TraceReader *reader)
{
    return reader->ending;
}

const char *trace_fault_text(TraceCondition condition)
{
    return condition == TRACE_NEWER     ? "damaged or of a newer format"
           : condition == TRACE_DAMAGED ? "damaged"
                                        : "cut short";
}

bool trace_skip_calls(TraceReader *reader, const TraceCallsAhead *ahead)
{
    return !cursor_left(&reader->records) && ahead->count <= TRACE_LARGEST_CHUNK &&
           chunk_reader_skip(&reader->chunks, ahead->size);
}

static void stop(TraceReader *reader, TraceCondition condition)
{
    reader->ending.condition = condition;
    reader->ended = true;
}

static Error *next_chunk(TraceReader *reader)
{
    Chunk chunk;
    TRY(error_wrap(chunk_reader_next(&reader->chunks, &chunk), "cannot read %s", reader->name));
    reader->ending.whole_size = chunk.offset;
    if (chunk.kind == CHUNK_DATA) {
        reader->records = cursor_over(chunk.data);
    } else if (chunk.kind == CHUNK_SEGMENT && chunk.version > TRACE_VERSION) {
        stop(reader, TRACE_NEWER);
    } else if (chunk.kind == CHUNK_SEGMENT && chunk.version) {
        reader->counts = (Counts){.stacks = 1};
        reader->periods.count = 0;
        reader->ending.segment_start = chunk.offset;
    } else {
        stop(reader, chunk.kind == CHUNK_END   ? TRACE_WHOLE
                     : chunk.kind == CHUNK_CUT ? TRACE_CUT
                                               : TRACE_DAMAGED);
    }
    return NULL;
}

static bool read_frame(Counts *counts, Cursor *columns, TraceFrame *frame)
{
    uint64_t module = cursor_varint(&columns[0]);
    *frame = (TraceFrame){cursor_varint(&columns[1]), (uint32_t)module};
    counts->frames++;
    return module < counts->modules;
}

static bool read_stack(Counts *counts, Cursor *columns, TraceStack *stack)
{
    uint64_t parent = cursor_varint(&columns[0]), frame = cursor_varint(&columns[1]);
    parent = parent ? parent - 1 : counts->stacks - 1;
    frame = frame ? frame - 1 : counts->used_frames++;
    *stack = (TraceStack){(uint32_t)parent, (uint32_t)frame};
    return parent < counts->stacks++ && frame < counts->frames;
}

static bool read_sample(TraceReader *reader, TraceSample *sample)
{
    Batch *batch = &reader->batch;
    Counts *counts = &reader->counts;
    uint64_t metric = cursor_varint(&batch->columns[0]), thread = cursor_varint(&batch->columns[1]);
    batch->tick += (uint64_t)cursor_signed(&batch->columns[2]);
    uint64_t code = cursor_varint(&batch->columns[3]), weight = cursor_varint(&batch->columns[4]);
    uint64_t stack = code & 1 ? counts->highest_stack + (code >> 1) : code >> 1;
    if (metric >= reader->periods.count || thread >= counts->threads || stack >= counts->stacks)
        return false;
    counts->highest_stack = LARGER(counts->highest_stack, stack);
    *sample = (TraceSample){(uint32_t)metric, (uint32_t)thread, (uint32_t)stack,
                            batch->tick * batch->tick_size,
                            weight ? weight - 1 : reader->periods.items[metric]};
    return true;
}

static bool read_heap_change(const Counts *counts, Batch *batch, TraceHeapChange *change)
{
    Cursor *column = batch->columns;
    uint64_t thread = cursor_varint(column++), stack = cursor_varint(column++);
    batch->tick += (uint64_t)cursor_signed(column++);
    *change = (TraceHeapChange){(uint32_t)thread, (uint32_t)stack, batch->tick * batch->tick_size,
                                cursor_varint(column++)};
    uint64_t unit = change->flags & TRACE_ESTIMATED ? 1 : TRACE_PARTS_OF_BLOCK;
    uint64_t parts[3], bytes[3]; // unsigned, since a damaged file's may overflow
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = (uint64_t)cursor_signed(column++) * unit;
        bytes[i] = (uint64_t)cursor_signed(column++);
    }
    change->allocated = (TraceAmount){(int64_t)parts[0], (int64_t)bytes[0]};
    change->growth = (TraceAmount){(int64_t)parts[1], (int64_t)bytes[1]};
    change->short_lived = (TraceAmount){(int64_t)(parts[0] - parts[1] - parts[2]),
                                        (int64_t)(bytes[0] - bytes[1] - bytes[2])};
    return thread < counts->threads && stack < counts->stacks;
}

static bool read_entry(TraceReader *reader, TraceItem *item)
{
    Batch *batch = &reader->batch;
    switch (batch->kind) {
    case TRACE_SAMPLE:
        return read_sample(reader, &item->sample);
    case TRACE_STACK:
        return read_stack(&reader->counts, batch->columns, &item->stack);
    case TRACE_FRAME:
        return read_frame(&reader->counts, batch->columns, &item->frame);
    default:
        return read_heap_change(&reader->counts, batch, &item->heap_change);
    }
}

static bool read_from_batch(TraceReader *reader, TraceItem *item)
{
    Batch *batch = &reader->batch;
    batch->left--;
    item->kind = batch->kind;
    bool is_sound = read_entry(reader, item);
    for (size_t i = 0; i < batch->column_count; i++)
        is_sound &= !batch->columns[i].failed;
    return is_sound;
}

static void open_batch(Batch *batch, TraceKind kind, Cursor *payload)
{
    *batch = (Batch){kind, cursor_varint(payload), trace_column_count(kind)};
    if (trace_batch_has_times(kind))
        batch->tick_size = cursor_varint(payload);
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i] = cursor_over(cursor_sized(payload));
}

static bool refers_to_known(const Counts *counts, const TraceItem *item)
{
    switch (item->kind) {
    case TRACE_MAPPING:
        return item->mapping.module < counts->modules;
    case TRACE_SYMBOL:
        return item->symbol.module < counts->modules;
    case TRACE_ATTACHMENT:
        return item->attachment.module < counts->modules;
    case TRACE_FUNCTION:
        return item->function.module < counts->modules;
    case TRACE_PATCHED:
        return item->patched.module < counts->modules;
    case TRACE_LEFT_OUT:
        return item->left_out.module < counts->modules;
    case TRACE_CALLS:
        return item->calls.thread < counts->threads;
    case TRACE_SYSCALL:
        return item->syscall.thread < counts->threads &&
               item->syscall.function < counts->functions && item->syscall.stack < counts->stacks;
    case TRACE_CALL_COUNT:
        return item->call_count.thread < counts->threads &&
               item->call_count.function < counts->functions &&
               item->call_count.stack < counts->stacks;
    default:
        return true;
    }
}

// Counts what the item defines, and checks what it refers to.
static bool admit(Counts *counts, const TraceItem *item)
{
    bool is_first = !counts->has_recording;
    counts->has_recording = true;
    counts->modules += item->kind == TRACE_MODULE;
    counts->threads += item->kind == TRACE_THREAD;
    counts->functions += item->kind == TRACE_FUNCTION;
    return refers_to_known(counts, item) && is_first == (item->kind == TRACE_RECORDING);
}

// Leaves item->kind at TRACE_NOTHING for a record that opens a batch or is of an unknown kind.
static bool read_record(TraceReader *reader, TraceItem *item)
{
    uint64_t kind = cursor_varint(&reader->records);
    Cursor payload = cursor_over(cursor_sized(&reader->records));
    item->kind = (TraceKind)SMALLER(kind, UINT32_MAX);
    if (reader->records.failed)
        return false;
    if (trace_item_decode(&payload, item))
        return !payload.failed && admit(&reader->counts, item);
    if (trace_column_count(item->kind))
        open_batch(&reader->batch, item->kind, &payload);
    item->kind = TRACE_NOTHING;
    return !payload.failed;
}

Error *trace_read(TraceReader *reader, TraceItem *item)
{
    item->kind = TRACE_NOTHING;
    while (item->kind == TRACE_NOTHING && !reader->ended) {
        if (!reader->batch.left && !cursor_left(&reader->records)) {
            TRY(next_chunk(reader));
        } else if (!(reader->batch.left ? read_from_batch(reader, item)
                                        : read_record(reader, item))) {
            item->kind = TRACE_NOTHING;
            stop(reader, TRACE_DAMAGED);
        }
    }
    return item->kind == TRACE_METRIC ? vector_push(&reader->periods, item->metric.period) : NULL;
}
