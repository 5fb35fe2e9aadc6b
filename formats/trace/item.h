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
    };
} TraceItem;

// Frames, stacks and samples come in batches, which writer.c and reader.c handle.
void trace_item_encode(const TraceItem *item, Buffer *payload);

// Fills in the item of kind item->kind, pointing into the cursor's bytes. Returns false for a kind
// that it does not know; damage shows in the cursor.
bool trace_item_decode(Cursor *payload, TraceItem *item);
