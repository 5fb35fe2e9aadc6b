// Follows an attached process's threads and mappings through /proc, where the kernel may not report
// their changes.
#pragma once

#include "capture/guests.h"

// Zeroed is unused.
typedef struct {
    Guests *guests;
    uint32_t pid;
    IdVector tids;
    uint64_t next_roll_call;
} Attachment;

// After the census.
MUST_CHECK Error *attachment_begin(Attachment *attachment, Guests *guests, uint32_t pid);
void attachment_free(Attachment *attachment);

// In place of perf_drain, for a recording with neither perf events nor ptrace. It cannot see
// children, an exec, or a library that comes and goes between two drains.
MUST_CHECK Error *attachment_drain(Attachment *attachment);
