// Only this boot knows the kernel's names, so those that were hit go into the trace.
#pragma once

#include "base/table.h"
#include "formats/trace/writer.h"
#include "object/kallsyms.h"

// Zeroed is ready.
typedef struct {
    Kallsyms table;
    bool tried_kept, needs_fleeting;
    size_t frames_named;     // of this segment's
    TABLE(uint64_t) written; // by address, in this segment
} KernelNames;

void kernel_names_free(KernelNames *names);
void kernel_names_begin_segment(KernelNames *names);

static inline bool kernel_names_are_read(const KernelNames *names)
{
    return names->table.is_read;
}

// Takes a few milliseconds.
MUST_CHECK Error *kernel_names_read_some(KernelNames *names, bool spares_memory);

// For the segment's new frames in `module`. Where a kept table lacks one, the names count as unread
// again, and the rest waits for that.
MUST_CHECK Error *kernel_names_write(KernelNames *names, TraceWriter *writer, uint32_t module,
                                     bool spares_memory);
