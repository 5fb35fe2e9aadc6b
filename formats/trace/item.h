// One thing in a trace, and the fields of the records that hold a single thing.
#pragma once

#include "base/cursor.h"
#include "formats/trace/format.h"

typedef struct {
    TraceKind kind;
    union {
        TraceRecording recording;
        TraceMetric metric;
        TraceModule module;
        TraceMapping mapping;
        TraceThread thread;
        TraceFrame frame;
        TraceStack stack;
        TraceSample sample;
        TraceSymbol symbol;
        TraceLoss loss;
        const char *note; // something that the recorder could not do, with the remedy
        TraceEnd end;
        TraceAttachment attachment;
        TraceHeap heap;
        TraceHeapChange heap_change;
        TraceResident resident;
        TraceMark mark;
        TraceTracing tracing;
        TraceFunction function;
        TraceCalls calls; // whoever reads the operations must check the functions in them
        TraceCallCount call_count;
        TracePatched patched;
        TraceLeftOut left_out;
        TraceCallsAhead calls_ahead;
        TraceEarlier earlier;
        TraceSyscalls syscalls;
        TraceSyscall syscall;
    };
} TraceItem;

// Frames, stacks, samples and heap changes come in batches, which writer.c and reader.c handle.
enum { TRACE_MOST_COLUMNS = 10 };

// 0 for a kind that does not come in batches.
size_t trace_column_count(TraceKind kind);

static inline bool trace_batch_has_times(TraceKind kind)
{
    return kind == TRACE_SAMPLE || kind == TRACE_HEAP_CHANGE;
}

void trace_item_encode(const TraceItem *item, Buffer *payload);

// Fills in the item of kind item->kind, pointing into the cursor's bytes. Returns false for a kind
// that it does not know; damage shows in the cursor.
bool trace_item_decode(Cursor *payload, TraceItem *item);
