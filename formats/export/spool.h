// Sorts interleaved bytes into lanes, through a temporary file, so that memory stays small.
#pragma once

#include "base/buffer.h"

typedef struct {
    uint64_t offset, size;
} SpoolBlock;

typedef struct {
    VECTOR(SpoolBlock) blocks;
    Buffer tail; // append here
} SpoolLane;

typedef struct {
    VECTOR(SpoolLane) lanes;
    uint64_t size; // of the file, which is opened for the first block
    bool is_open;
    int fd;
    Buffer block;
} Spool;

void spool_free(Spool *spool);

// Call it after each record: a block holds whole ones.
MUST_CHECK Error *spool_end_record(Spool *spool, SpoolLane *lane);

// Reads the block with that index; the one after the last is the tail. It is good until the next.
MUST_CHECK Error *spool_read(Spool *spool, const SpoolLane *lane, size_t index, Bytes *bytes);
