#include "replay/call_sums.h"

#include "formats/trace/calls.h"

void call_sums_free(CallSums *sums)
{
    call_paths_free(&sums->paths);
    VECTOR_EACH (thread, &sums->threads)
        vector_free(&thread->open);
    table_free(&sums->threads);
}

size_t call_sums_size(const CallSums *sums)
{
    enum { SMALL_THINGS_AS_ONE = 16 };
    return sums->paths.paths.count + sums->threads.count +
           (sums->room_for_open + sums->moved + sums->paths.bucket_count) / SMALL_THINGS_AS_ONE;
}

// Takes the open calls along to the tree of the thread's new name.
static Error *move_thread(CallSums *sums, CallThread *thread, uint32_t name)
{
    uint32_t path;
    TRY(call_paths_root(&sums->paths, name, &path));
    OpenCall *open = thread->open.items;
    for (size_t i = 0; i < thread->open.count; i++) {
        uint32_t old = i + 1 < thread->open.count ? open[i + 1].caller : thread->path;
        open[i].caller = path;
        TRY(call_paths_enter(&sums->paths, path, sums->paths.paths.items[old].key.function, &path));
    }
    sums->moved += thread->open.count;
    thread->path = path;
    return NULL;
}

static Error *deepen(CallSums *sums, CallThread *thread)
{
    enum { MOST_OPEN = 1 << 25 };
    if (thread->open.count >= MOST_OPEN)
        return error_new("the trace has calls more than %s deep; it is damaged",
                         units_count(MOST_OPEN).text);
    size_t before = thread->open.capacity;
    TRY(vector_reserve(&thread->open, thread->open.count + 1));
    sums->room_for_open += thread->open.capacity - before;
    return NULL;
}

static void keep_ending(const CallSums *sums, CallThread *thread)
{
    const CallPath *paths = sums->paths.paths.items;
    size_t depth = thread->open.count;
    thread->ending = (CallEnding){paths[thread->path].thread, (uint32_t)depth, thread->time};
    for (size_t i = 0; i < SMALLER(depth, MOST_ENDING_CALLS); i++)
        thread->ending.functions[i] =
            paths[i ? thread->open.items[depth - i].caller : thread->path].key.function;
}

INLINED uint64_t clip(const CallSums *sums, uint64_t time)
{
    return SMALLER(LARGER(time, sums->from), sums->to);
}

INLINED Error *enter(CallSums *sums, CallThread *thread, SegmentFunction function,
                     const TraceCallOp *op)
{
    if (__builtin_expect(thread->open.count == thread->open.capacity, 0))
        TRY(deepen(sums, thread));
    uint32_t caller = thread->path;
    CallPath *paths = sums->paths.paths.items;
    CallPath *path = call_paths_guess(paths, &paths[caller], function.id);
    if (!path) {
        TRY(call_paths_enter(&sums->paths, caller, function.id, &thread->path));
        paths = sums->paths.paths.items;
        path = &paths[thread->path];
    }
    thread->path = paths[caller].last_child;
    bool is_counted = function.is_call && !op->resumed && !op->restated &&
                      op->time - sums->from < sums->to - sums->from;
    path->calls += is_counted;
    thread->open.items[thread->open.count++] = (OpenCall){op->time, caller, is_counted};
    return NULL;
}

INLINED Error *add_duration(CallPaths *paths, uint32_t id, uint64_t duration)
{
    CallPath *path = &paths->paths.items[id];
    uint32_t bucket = histogram_bucket(duration);
    const Histogram *histograms = paths->histograms.items;
    if (__builtin_expect(path->histogram == NO_ID || bucket - histograms[path->histogram].first >=
                                                         histograms[path->histogram].size,
                         0))
        TRY(call_paths_make_bucket(paths, id, bucket));
    Histogram *histogram = &paths->histograms.items[path->histogram];
    histogram->counts[bucket - histogram->first]++;
    path->timing.count++;
    path->timing.sum += duration;
    path->timing.least = SMALLER(path->timing.least, duration);
    path->timing.most = LARGER(path->timing.most, duration);
    return NULL;
}

INLINED Error *leave(CallSums *sums, CallThread *thread, const TraceCallOp *op)
{
    // Its entry was lost.
    if (__builtin_expect(!thread->open.count, 0))
        return NULL;
    bool is_unfinished = op->kind == TRACE_OP_UNFINISHED;
    if (__builtin_expect(is_unfinished && !thread->is_ending, 0))
        keep_ending(sums, thread);
    thread->is_ending = is_unfinished;
    OpenCall call = thread->open.items[--thread->open.count];
    uint32_t path = thread->path;
    thread->path = call.caller;
    return call.is_counted && !is_unfinished
               ? add_duration(&sums->paths, path, op->time - call.start)
               : NULL;
}

static Error *add_operations(CallSums *sums, CallThread *thread, const CallRecord *record)
{
    const SegmentFunction *functions = record->functions->items;
    bool knows_open_calls = thread->first_segment != record->segment;
    TraceCallCursor cursor = trace_calls_open(record->calls, record->functions->count);
    cursor.time = LARGER(cursor.time, thread->time);
    uint64_t counted_to = clip(sums, thread->time);
    for (TraceCallOp op; trace_calls_next(&cursor, &op);) {
        uint64_t now = clip(sums, op.time);
        sums->paths.paths.items[thread->path].self += now - counted_to;
        counted_to = now;
        if (op.kind != TRACE_OP_ENTER) {
            TRY(leave(sums, thread, &op));
        } else if (!op.restated || !knows_open_calls) {
            thread->is_ending = false;
            TRY(enter(sums, thread, functions[op.function], &op));
        }
        thread->time = op.time;
    }
    sums->is_damaged |= cursor.failed;
    return NULL;
}

Error *call_sums_add(CallSums *sums, const CallRecord *record)
{
    CallThread *thread;
    TRY(table_put(&sums->threads, &record->task, &thread));
    if (!thread->first_segment || sums->paths.paths.items[thread->path].thread != record->thread)
        TRY(move_thread(sums, thread, record->thread));
    if (!thread->first_segment)
        thread->first_segment = record->segment;
    TRY(add_operations(sums, thread, record));
    // A program may go through any number of threads.
    if (!thread->open.count) {
        sums->room_for_open -= thread->open.capacity;
        vector_free(&thread->open);
    }
    return NULL;
}
