// Streams a trace item by item. Every id in an item that it gives out is known to be in range.
#pragma once

#include "formats/trace/item.h"

typedef struct TraceReader TraceReader;

typedef enum {
    TRACE_WHOLE,
    TRACE_CUT,
    TRACE_DAMAGED,
    TRACE_NEWER, // so says a later segment's header, which has no checksum
} TraceCondition;

// What follows "FILE is" in a message, for a trace that lacks its end.
const char *trace_fault_text(TraceCondition condition);

// How far the reading has come; and how it ended, once TRACE_NOTHING has.
typedef struct {
    uint32_t version;
    TraceCondition condition;
    uint64_t whole_size; // the bytes before any fault
    uint64_t segment_start;
} TraceEnding;

// Fails, naming `name`, for a file that is empty, foreign or too new. The descriptor stays the
// caller's.
MUST_CHECK Error *trace_reader_open(int fd, const char *name, TraceReader **reader);

// The same where a few bytes have been taken from the descriptor already.
MUST_CHECK Error *trace_reader_open_after(Bytes taken, int fd, const char *name,
                                          TraceReader **reader);
void trace_reader_close(TraceReader *reader);

// The item's text and bytes are good until the next call. A cut or damaged file is no error: it
// just ends there. TRACE_RECORDING starts each segment.
MUST_CHECK Error *trace_read(TraceReader *reader, TraceItem *item);

// Right after a TRACE_CALLS_AHEAD, passes over the chunk that it tells of, unchecked. Returns false
// if it cannot; the calls then come as usual.
bool trace_skip_calls(TraceReader *reader, const TraceCallsAhead *ahead);

TraceEnding trace_reader_ending(const TraceReader *reader);
