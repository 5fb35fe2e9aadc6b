// A slice as pprof's gzipped profile.proto, complete without the binaries.
#pragma once

#include <stdio.h>

#include "profile/slice.h"

// Every metric becomes a sample type, and the slice's own is the default; but if that is of the
// heap, the file is a heap profile like Go's. A failed write is left in the stream's error
// indicator.
MUST_CHECK Error *pprof_write(FILE *stream, const Slice *slice);

typedef struct {
    const char *name;
    const Metric *metric;
} PprofValue;

typedef enum {
    PPROF_TASKS_OWN,
    PPROF_TASKS_AS_DATADOG, // under its keys, and all as text
    PPROF_TASKS_MERGED,     // no labels: neighbouring samples with one stack are summed
} PprofTasks;

enum { MOST_PPROF_VALUES = 8 };

// A profile as a service wants it.
typedef struct {
    PprofValue values[MOST_PPROF_VALUES]; // the slice's own metric is among them
    size_t value_count;
    uint64_t start_unix_ns, duration_ns;
    PprofTasks tasks;
    const Slice *stacks;      // its nodes and samples stand in for the slice's; may be NULL
    bool names_only;          // no addresses, lines or inlining
    const char *comment;      // may be NULL
    const char *container_id; // a label, with PPROF_TASKS_AS_DATADOG; may be NULL
} PprofLayout;

// Does nothing if either is NULL.
static inline void pprof_layout_add(PprofLayout *layout, const char *name, const Metric *metric)
{
    if (name && metric)
        layout->values[layout->value_count++] = (PprofValue){name, metric};
}

// Appends the message, uncompressed.
MUST_CHECK Error *pprof_encode(const Slice *slice, const PprofLayout *layout, Buffer *plain);
