#include "replay/call_index.h"

#include "formats/trace/calls.h"

enum { MOST_HORIZONS = 1 << 17, MOST_SIGNATURE_BYTES = 64 << 20 };

void call_index_free(CallIndex *index)
{
    vector_free(&index->segments);
    vector_free(&index->threads);
    vector_free(&index->defined);
    vector_free(&index->functions);
    table_free(&index->lanes);
    arena_free(&index->signatures);
    vector_free(&index->horizons);
}

static Error *add_thread(CallIndex *index, uint32_t thread, const Profile *profile)
{
    uint32_t lane;
    TRY(table_intern(&index->lanes, &profile->threads.items[thread].key, &lane));
    return vector_push(&index->threads, (IndexedThread){thread, lane});
}

static Error *add_function(CallIndex *index, const RawCalls *calls, Bytes signature)
{
    uint32_t id = *vector_last(&calls->defined);
    TRY(vector_push(&index->defined, id));
    TRY(vector_resize(&index->functions, calls->functions.count));
    Bytes *kept = &index->functions.items[id].signature;
    if (kept->size || !signature.size ||
        signature.size > MOST_SIGNATURE_BYTES - index->signature_bytes)
        return NULL;
    index->signature_bytes += signature.size;
    *kept = (Bytes){arena_copy(&index->signatures, signature.data, signature.size), signature.size};
    return kept->data ? NULL : error_no_memory();
}

static void widen_runs(CallIndex *index)
{
    uint64_t *horizons = index->horizons.items;
    size_t count = index->horizons.count;
    for (size_t i = 0; i < count; i += 2)
        horizons[i / 2] = SMALLER(horizons[i], horizons[SMALLER(i + 1, count - 1)]);
    index->horizons.count = (count + 1) / 2;
    index->run_shift++;
}

Error *call_index_add_records(CallIndex *index, uint64_t count, uint64_t time)
{
    if (!count)
        return NULL;
    uint64_t first = index->record_count, last = first + count - 1;
    index->record_count += count;
    while (last >> index->run_shift >= MOST_HORIZONS)
        widen_runs(index);
    if (first >> index->run_shift < index->horizons.count)
        *vector_last(&index->horizons) = SMALLER(*vector_last(&index->horizons), time);
    while (index->horizons.count <= last >> index->run_shift)
        TRY(vector_push(&index->horizons, time));
    return NULL;
}

Error *call_index_add(CallIndex *index, const TraceItem *item, const IdVector *threads,
                      const RawCalls *calls, const Profile *profile)
{
    switch (item->kind) {
    case TRACE_RECORDING:
        if (!index->segments.count)
            index->start_time = trace_segment_start(&item->recording);
        return vector_push(&index->segments,
                           (IndexedSegment){index->threads.count, index->defined.count});
    case TRACE_THREAD:
        return add_thread(index, *vector_last(threads), profile);
    case TRACE_FUNCTION:
        return add_function(index, calls, item->function.signature);
    case TRACE_CALLS:
        return call_index_add_records(index, 1, trace_calls_first_time(&item->calls));
    default:
        return NULL;
    }
}

Error *call_index_finish(CallIndex *index, const RawCalls *calls, const Profile *profile)
{
    for (size_t i = 0; i < index->functions.count; i++) {
        const RawFunction *raw = &calls->functions.items[i];
        index->functions.items[i].function = profile->frames.items[raw->frame].function;
        index->functions.items[i].kind = raw->key.kind == TRACE_FUNCTION_REGION    ? CALL_OF_REGION
                                         : raw->key.kind == TRACE_FUNCTION_OFF_CPU ? CALL_OFF_CPU
                                         : raw->key.kind == TRACE_FUNCTION_SYSCALL
                                             ? CALL_OF_KERNEL
                                             : CALL_OF_FUNCTION;
    }
    uint64_t *horizons = index->horizons.items;
    for (size_t i = index->horizons.count; i-- > 1;)
        horizons[i - 1] = SMALLER(horizons[i - 1], horizons[i]);
    // The last segment ends where another would start.
    return vector_push(&index->segments,
                       (IndexedSegment){index->threads.count, index->defined.count});
}
