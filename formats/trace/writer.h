// Writes a trace. Nothing reaches the file but in whole, checksummed chunks.
#pragma once

#include "formats/trace/item.h"

typedef struct TraceWriter TraceWriter;

// The descriptor stays the caller's.
MUST_CHECK Error *trace_writer_create(int fd, TraceWriter **writer);
void trace_writer_destroy(TraceWriter *writer);

// Takes the bytes in place of the descriptor, in chunks of about `chunk_size` at most.
typedef struct {
    Error *(*take)(void *context, Bytes bytes, bool starts_segment);
    void *context;
    uint64_t chunk_size;
} TraceOutput;

void trace_writer_divert(TraceWriter *writer, TraceOutput output);

// The file never outgrows `size`. A chunk that would not fit is dropped, with all that follows but
// the end record. To lose nothing, end the trace once it is nearly full.
void trace_writer_limit(TraceWriter *writer, uint64_t size);
bool trace_is_nearly_full(const TraceWriter *writer);

// Comes first, and again for each further segment; all earlier ids are then void.
MUST_CHECK Error *trace_begin_segment(TraceWriter *writer, const TraceRecording *recording);

// Any item but a recording and those that come in batches. `id` may be NULL; it receives the number
// of a metric, module, thread or function.
MUST_CHECK Error *trace_write(TraceWriter *writer, const TraceItem *item, uint32_t *id);

// The id of a stack, given leaf first. Frames and stacks that are new are written.
MUST_CHECK Error *trace_write_stack(TraceWriter *writer, const TraceFrame *frames, size_t count,
                                    uint32_t *stack);

// The same for frames beneath the stack `base`.
MUST_CHECK Error *trace_extend_stack(TraceWriter *writer, uint32_t base, const TraceFrame *frames,
                                     size_t count, uint32_t *stack);

MUST_CHECK Error *trace_write_sample(TraceWriter *writer, const TraceSample *sample);
MUST_CHECK Error *trace_write_heap_change(TraceWriter *writer, const TraceHeapChange *change);

// Ends the chunk and writes it out.
MUST_CHECK Error *trace_flush(TraceWriter *writer);

// Closes a copy of another writer's whole chunks.
MUST_CHECK Error *trace_append_end(int fd, const TraceEnd *end);

// The distinct frames and stacks of this segment so far.
size_t trace_frame_count(const TraceWriter *writer);
TraceFrame trace_frame_at(const TraceWriter *writer, size_t index);
size_t trace_stack_count(const TraceWriter *writer);

uint64_t trace_bytes_written(const TraceWriter *writer);

// How many bytes gather before they are written. No record should be much larger.
uint64_t trace_chunk_size(const TraceWriter *writer);
