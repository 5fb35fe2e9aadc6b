// Reads the records of calls again, and no others, from any chunk on. Private to lib/replay.
#pragma once

#include "formats/trace/chunks.h"
#include "replay/call_index.h"

// The start of a chunk, and how much lies before it.
typedef struct {
    uint64_t offset, segments, records;
} ScanPlace;

typedef struct {
    const CallIndex *index;
    ChunkReader chunks;
    Cursor left;     // of the chunk
    ScanPlace place; // of the chunk
    uint64_t segments, records;
    bool has_failed; // at damage that the first pass skipped, or that came after it
} CallScan;

// It is valid in the index.
typedef struct {
    TraceCalls calls; // good until the next
    IndexedThread thread;
    const uint32_t *functions; // the raw ones, by the segment's numbers
    size_t function_count;
    uint64_t segment;
} ScannedCalls;

MUST_CHECK Error *call_scan_start(CallScan *scan, const CallIndex *index, int fd, ScanPlace place);
void call_scan_free(CallScan *scan);

// The index must promise another. It is found unless the scan has then failed.
MUST_CHECK Error *call_scan_next(CallScan *scan, ScannedCalls *found);
