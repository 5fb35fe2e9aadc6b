#include "replay/call_scan.h"

Error *call_scan_start(CallScan *scan, const CallIndex *index, int fd, ScanPlace place)
{
    *scan = (CallScan){index, .place = place, .segments = place.segments, .records = place.records};
    return chunk_reader_init_at(&scan->chunks, fd, place.offset);
}

void call_scan_free(CallScan *scan)
{
    chunk_reader_free(&scan->chunks);
}

static Error *stop(CallScan *scan)
{
    scan->has_failed = true;
    return NULL;
}

static Error *next_chunk(CallScan *scan)
{
    Chunk chunk;
    TRY(error_wrap(chunk_reader_next(&scan->chunks, &chunk), "cannot read the trace again"));
    if (chunk.kind != CHUNK_DATA && chunk.kind != CHUNK_SEGMENT)
        return stop(scan);
    scan->place = (ScanPlace){chunk.offset, scan->segments, scan->records};
    scan->left = cursor_over(chunk.data);
    return NULL;
}

Error *call_scan_next(CallScan *scan, ScannedCalls *found)
{
    Cursor payload = {0};
    for (uint64_t kind = TRACE_NOTHING; kind != TRACE_CALLS;) {
        while (!cursor_left(&scan->left) && !scan->has_failed)
            TRY(next_chunk(scan));
        if (scan->has_failed)
            return NULL;
        kind = cursor_varint(&scan->left);
        payload = cursor_over(cursor_sized(&scan->left));
        scan->segments += kind == TRACE_RECORDING;
    }
    const CallIndex *index = scan->index;
    TraceItem item = {TRACE_CALLS};
    if (!trace_item_decode(&payload, &item) || payload.failed || !scan->segments ||
        scan->segments >= index->segments.count)
        return stop(scan);
    const IndexedSegment *segment = &index->segments.items[scan->segments - 1];
    if (item.calls.thread >= segment[1].threads - segment->threads)
        return stop(scan);
    size_t function_count = segment[1].functions - segment->functions;
    *found = (ScannedCalls){item.calls, index->threads.items[segment->threads + item.calls.thread],
                            function_count ? index->defined.items + segment->functions : NULL,
                            function_count, scan->segments};
    scan->records++;
    return NULL;
}
