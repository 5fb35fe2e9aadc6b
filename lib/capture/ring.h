// One of the kernel's perf rings. Records are read where they lie, since most of a sample is stack
// that the unwinder never looks at.
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

enum { RING_LARGEST_RECORD = 1 << 16 };

typedef struct {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;         // of the data, a power of two
    uint64_t head, tail; // what is known to be written, and what has been read
} Ring;

// The error has the errno value.
MUST_CHECK Error *ring_map(Ring *ring, int fd, size_t size);
void ring_unmap(Ring *ring);

// Takes in what the kernel has written since the last call.
void ring_refresh(Ring *ring);

// The header of the next record; false if there is none.
bool ring_peek(const Ring *ring, struct perf_event_header *header);

// The word at `offset`, a multiple of 8, in the next record.
uint64_t ring_word(const Ring *ring, size_t offset);

// The next record, whole. One that wraps around is put together in `spare`.
Bytes ring_record(const Ring *ring, size_t size, uint8_t spare[RING_LARGEST_RECORD]);

// Gives the record's room back to the kernel.
void ring_advance(Ring *ring, size_t size);
