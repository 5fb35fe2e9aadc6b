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
    if (thread->open.count >= MOST_OPEN_CALLS)
        return error_new("the trace has calls more than %s deep, which is the limit; record with "
                         "--depth",
                         units_count(MOST_OPEN_CALLS).text);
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

static uint64_t clip(const CallSums *sums, uint64_t time)
{
    return SMALLER(LARGER(time, sums->from), sums->to);
}

// False if the path's histogram lacks the bucket.
INLINED bool add_duration(CallPath *path, const Histogram *histograms, uint64_t duration)
{
    if (path->histogram == NO_ID)
        return false;
    const Histogram *histogram = &histograms[path->histogram];
    uint32_t index = histogram_bucket(duration) - histogram->first;
    if (index >= histogram->size)
        return false;
    histogram->counts[index]++;
    path->timing.count++;
    path->timing.sum += duration;
    if (__builtin_expect(duration < path->timing.least, 0))
        path->timing.least = duration;
    if (__builtin_expect(duration > path->timing.most, 0))
        path->timing.most = duration;
    return true;
}

static Error *enter(CallSums *sums, CallThread *thread, SegmentFunction function,
                    const TraceCallOp *op)
{
    if (function.is_syscall) {
        thread->syscall_depth = thread->open.count + 1;
        return NULL;
    }
    if (thread->open.count == thread->open.capacity)
        TRY(deepen(sums, thread));
    bool is_counted = function.is_call && !op->resumed && !op->restated && op->time >= sums->from &&
                      op->time < sums->to;
    thread->open.items[thread->open.count++] = (OpenCall){op->time, thread->path, is_counted};
    thread->is_ending = false;
    CallPath *paths = sums->paths.paths.items;
    const CallPath *guess = call_paths_guess(paths, &paths[thread->path], function.id);
    if (guess)
        thread->path = guess->id;
    else
        TRY(call_paths_enter(&sums->paths, thread->path, function.id, &thread->path));
    sums->paths.paths.items[thread->path].calls += is_counted;
    return NULL;
}

static Error *leave(CallSums *sums, CallThread *thread, const TraceCallOp *op)
{
    if (!thread->open.count) // its entry was lost
        return NULL;
    bool is_unfinished = op->kind == TRACE_OP_UNFINISHED;
    if (is_unfinished && !thread->is_ending)
        keep_ending(sums, thread);
    thread->is_ending = is_unfinished;
    OpenCall call = thread->open.items[--thread->open.count];
    uint32_t path = thread->path;
    thread->path = call.caller;
    if (!call.is_counted || is_unfinished)
        return NULL;
    CallPaths *paths = &sums->paths;
    TRY(call_paths_make_bucket(paths, path, histogram_bucket(op->time - call.start)));
    add_duration(&paths->paths.items[path], paths->histograms.items, op->time - call.start);
    return NULL;
}

static Error *add_operation(CallSums *sums, CallThread *thread, const CallRecord *record,
                            const TraceCallOp *op)
{
    sums->paths.paths.items[thread->path].self += clip(sums, op->time) - clip(sums, thread->time);
    if (op->kind != TRACE_OP_ENTER && thread->syscall_depth == thread->open.count + 1)
        thread->syscall_depth = 0;
    else if (op->kind != TRACE_OP_ENTER)
        TRY(leave(sums, thread, op));
    else if (!op->restated || thread->first_segment == record->segment)
        TRY(enter(sums, thread, record->functions->items[op->function], op));
    thread->time = op->time;
    return NULL;
}

// Does the work of add_operation for as long as that takes no memory, hashing or clipping. It reads
// the columns itself, so that its state fits the registers.
__attribute__((noinline)) static void add_plain_operations(const CallSums *sums, CallThread *thread,
                                                           const SegmentFunction *functions,
                                                           TraceCallCursor *cursor)
{
    CallPath *paths = sums->paths.paths.items, *path = &paths[thread->path];
    OpenCall *top = thread->open.items + thread->open.count;
    const OpenCall *end = thread->open.items + thread->open.capacity;
    TraceCallColumn ops = cursor->ops, gaps = cursor->gaps;
    uint64_t time = cursor->time, code, gap;
    while (trace_call_number(&ops, &code) && trace_call_number(&gaps, &gap) &&
           time + gap < sums->to) {
        CallPath *next;
        if (code == TRACE_OP_RETURN) {
            if (top == thread->open.items ||
                (top[-1].is_counted &&
                 !add_duration(path, sums->paths.histograms.items, time + gap - top[-1].start)))
                break;
            next = &paths[(--top)->caller];
        } else {
            uint64_t number = (code - TRACE_OP_ENTER) / 2; // huge for any other operation
            if (code & 1 || number >= cursor->function_count || top == end ||
                !(next = call_paths_guess(paths, path, functions[number].id)))
                break;
            next->calls += functions[number].is_call;
            *top++ = (OpenCall){time + gap, path->id, functions[number].is_call};
        }
        path->self += gap;
        time += gap;
        path = next;
        cursor->ops.at = ops.at;
        cursor->gaps.at = gaps.at;
    }
    thread->open.count = (size_t)(top - thread->open.items);
    thread->path = path->id;
    thread->time = cursor->time = time;
}

static Error *add_operations(CallSums *sums, CallThread *thread, const CallRecord *record)
{
    TraceCallCursor cursor = trace_calls_open(record->calls, record->functions->count);
    cursor.time = LARGER(cursor.time, thread->time);
    for (TraceCallOp op; trace_calls_next(&cursor, &op);) {
        TRY(add_operation(sums, thread, record, &op));
        if (thread->time >= sums->from && thread->open.items && !thread->is_ending &&
            !thread->syscall_depth)
            add_plain_operations(sums, thread, record->functions->items, &cursor);
    }
    sums->is_damaged |= cursor.failed;
    return NULL;
}

Error *call_sums_add(CallSums *sums, const CallRecord *record)
{
    CallThread *thread;
    TRY(table_put(&sums->threads, &record->task, &thread));
    // Each file of a folder restates the open calls, and may have a clock of its own.
    if (thread->first_segment < record->file_segment)
        thread->first_segment = thread->open.count = thread->syscall_depth = thread->time = 0;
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
