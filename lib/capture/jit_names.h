// Puts into the trace the names of the generated code that is hit.
#pragma once

#include "capture/jit_source.h"

typedef struct Sink Sink;

typedef struct {
    uint32_t image_id;
    JitSource source;
} JitEntry;

// Zeroed is ready.
typedef struct {
    TABLE(JitEntry) processes;
} JitNames;

void jit_names_free(JitNames *names);

// Turns an address into the offset of its frame, which also tells it from other code that lay
// there at another time. The image has been written in this segment; for inherited code it
// becomes that of an ancestor.
MUST_CHECK Error *jit_names_place(Sink *sink, Image **image, uint64_t time, uint64_t *address);

// Names what runtimes have written about late, and lets go of the processes that have ended, or
// with `is_last` of all.
MUST_CHECK Error *jit_names_catch_up(Sink *sink, bool is_last);
