#include "replay/call_merge.h"

// Some seconds of the busiest program. A record that comes later than that is out of order.
enum { MOST_WAITING_BYTES = 256 << 20, BYTES_FOR_A_RECORD = 2 * sizeof(WaitingCalls) };

Error *call_merge_init(CallMerge *merge, const CallIndex *index, int fd)
{
    *merge = (CallMerge){index, fd, .place = {index->file_start}};
    return vector_resize(&merge->lanes, index->lanes.count);
}

void call_merge_free(CallMerge *merge)
{
    VECTOR_EACH (lane, &merge->lanes) {
        for (size_t i = lane->head; i < lane->waiting.count; i++)
            free(lane->waiting.items[i].bytes);
        vector_free(&lane->waiting);
    }
    vector_free(&merge->lanes);
    vector_free(&merge->heap);
    call_scan_free(&merge->scan);
}

static WaitingCalls *head_of(const MergeLane *lane)
{
    return &lane->waiting.items[lane->head];
}

Error *call_merge_copy(const CallMerge *merge, CallMerge *copy)
{
    TRY(call_merge_init(copy, merge->index, merge->fd));
    copy->place = merge->is_awake ? merge->scan.place : merge->place;
    copy->records = merge->records;
    for (size_t i = 0; i < merge->lanes.count; i++) {
        const MergeLane *lane = &merge->lanes.items[i];
        copy->lanes.items[i] =
            (MergeLane){lane->record, lane->used, lane->time, lane->first_segment};
        if (lane->waiting.count && head_of(lane)->place.offset < copy->place.offset)
            copy->place = head_of(lane)->place;
    }
    return NULL;
}

static bool comes_before(const CallMerge *merge, uint32_t a, uint32_t b)
{
    uint64_t a_time = merge->lanes.items[a].next.time, b_time = merge->lanes.items[b].next.time;
    return a_time != b_time ? a_time < b_time : a < b;
}

static void sift_down(CallMerge *merge)
{
    uint32_t *heap = merge->heap.items, moving = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < merge->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap.count && comes_before(merge, heap[child + 1], heap[child]);
        if (!comes_before(merge, heap[child], moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static Error *add_to_heap(CallMerge *merge, uint32_t lane)
{
    TRY(vector_push(&merge->heap, lane));
    uint32_t *heap = merge->heap.items;
    size_t at = merge->heap.count - 1;
    for (; at && comes_before(merge, lane, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = lane;
    return NULL;
}

static size_t size_of(const TraceCalls *calls)
{
    return calls->ops.size + calls->gaps.size + calls->values.size;
}

static void open_head(MergeLane *lane)
{
    const WaitingCalls *head = head_of(lane);
    lane->cursor = trace_calls_open(&head->scanned.calls, head->scanned.function_count);
    if (head->number != lane->record)
        lane->used = 0;
    lane->record = head->number;
    for (uint64_t i = 0; i < lane->used; i++)
        trace_calls_next(&lane->cursor, &lane->next);
}

// Returns whether another record waits.
static bool drop_head(CallMerge *merge, MergeLane *lane)
{
    WaitingCalls *head = head_of(lane);
    merge->is_damaged |= lane->cursor.failed;
    merge->waiting_bytes -= size_of(&head->scanned.calls) + BYTES_FOR_A_RECORD;
    free(head->bytes);
    lane->record++;
    lane->used = 0;
    if (++lane->head == lane->waiting.count) {
        vector_free(&lane->waiting);
        lane->head = 0;
        return false;
    }
    if (lane->head >= lane->waiting.count / 2) {
        lane->waiting.count -= lane->head;
        memmove(lane->waiting.items, head_of(lane), lane->waiting.count * sizeof *head);
        lane->head = 0;
    }
    open_head(lane);
    return true;
}

// Sets lane->next, unless the lane has run dry.
INLINED bool advance(CallMerge *merge, MergeLane *lane)
{
    for (;;) {
        if (!trace_calls_next(&lane->cursor, &lane->next)) {
            if (!drop_head(merge, lane))
                return false;
        } else if (lane->next.restated && head_of(lane)->scanned.segment != lane->first_segment) {
            lane->used++;
        } else {
            lane->next.time = LARGER(lane->next.time, lane->time);
            return true;
        }
    }
}

static uint8_t *move_column(uint8_t *to, Bytes *column)
{
    if (column->size)
        memcpy(to, column->data, column->size);
    column->data = to;
    return to + column->size;
}

static Error *read_record(CallMerge *merge)
{
    WaitingCalls record = {.number = merge->scan.records};
    TRY(call_scan_next(&merge->scan, &record.scanned));
    if (merge->scan.has_failed) {
        merge->is_damaged = true;
        merge->records = merge->index->record_count;
        return NULL;
    }
    merge->records = LARGER(merge->records, merge->scan.records);
    record.place = merge->scan.place;
    uint32_t id = record.scanned.thread.lane;
    MergeLane *lane = &merge->lanes.items[id];
    if (record.number < lane->record)
        return NULL;
    if (!lane->first_segment)
        lane->first_segment = record.scanned.segment;

    TraceCalls *calls = &record.scanned.calls;
    TRY(vector_reserve(&lane->waiting, lane->waiting.count + 1));
    if (!(record.bytes = malloc(size_of(calls) + 1)))
        return error_no_memory();
    move_column(move_column(move_column(record.bytes, &calls->ops), &calls->gaps), &calls->values);
    merge->waiting_bytes += size_of(calls) + BYTES_FOR_A_RECORD;
    lane->waiting.items[lane->waiting.count++] = record;
    if (lane->waiting.count > 1)
        return NULL;
    open_head(lane);
    return advance(merge, lane) ? add_to_heap(merge, id) : NULL;
}

// It reads exactly as far as the original had, so that both go on alike.
static Error *wake(CallMerge *merge)
{
    TRY(call_scan_start(&merge->scan, merge->index, merge->fd, merge->place));
    merge->is_awake = true;
    while (merge->scan.records < merge->records && !merge->scan.has_failed)
        TRY(read_record(merge));
    merge->horizon = call_index_horizon(merge->index, merge->records);
    return NULL;
}

static bool must_read(const CallMerge *merge)
{
    if (merge->heap.count &&
        (merge->lanes.items[merge->heap.items[0]].next.time <= merge->horizon ||
         merge->waiting_bytes > MOST_WAITING_BYTES))
        return false;
    return merge->records < merge->index->record_count;
}

Error *call_merge_peek(CallMerge *merge, MergedOp *earliest)
{
    if (!merge->is_awake)
        TRY(wake(merge));
    while (must_read(merge)) {
        TRY(read_record(merge));
        merge->horizon = call_index_horizon(merge->index, merge->records);
    }
    const MergeLane *lane = merge->heap.count ? &merge->lanes.items[merge->heap.items[0]] : NULL;
    *earliest = lane ? (MergedOp){&lane->next, &head_of(lane)->scanned} : (MergedOp){0};
    return NULL;
}

void call_merge_take(CallMerge *merge)
{
    MergeLane *lane = &merge->lanes.items[merge->heap.items[0]];
    lane->used++;
    lane->time = lane->next.time;
    if (!advance(merge, lane))
        merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    if (merge->heap.count > 1)
        sift_down(merge);
}
