#include "capture/dumps.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/reception.h"

// The program does not wait for the dumps that its heap sets off, and so can outrun their writing.
enum { MOST_WAITING = 64 };

static const uint64_t FIRST_REWRITE = NS_PER_SECOND, SLOWEST_REWRITE = 60 * NS_PER_SECOND;

struct Dumps {
    Recorder *recorder;
    Guests *guests;
    pid_t pid;
    bool is_heap;
    VECTOR(Dump) waiting;
    uint32_t file_count, label_count;
    uint64_t next_rewrite;
    DumpIntervals intervals, reached, at_last_dump; // `in_use` at the last is the highest at any
    uint32_t stop_request;
    int stopper;
};

static ShortText size(uint64_t bytes)
{
    return units_format(UNIT_BYTES, (int64_t)bytes);
}

static Error *add(Dumps *dumps, Dump dump)
{
    if (dumps->is_heap && !dump.is_text)
        dump.number = ++dumps->file_count;
    return vector_push(&dumps->waiting, dump);
}

static Error *add_for_now(Dumps *dumps, Dump dump, uint64_t time)
{
    Sink *sink = dumps->guests->sink;
    if (dumps->is_heap) {
        snprintf(dump.label, sizeof dump.label, "dump %u", ++dumps->label_count);
        TaskMoment task = {(uint32_t)dumps->pid, (uint32_t)dumps->pid, time};
        TRY(guests_snapshot(dumps->guests, task, dump.label));
    } else {
        while (sink_has_chores(sink)) // such as reading the kernel's names
            TRY(sink_do_chore(sink));
        TRY(sink_publish(sink));
    }
    return add(dumps, dump);
}

static bool has_passed(uint64_t value, uint64_t last, uint64_t interval)
{
    return interval && value > last && value - last >= interval;
}

static Error *dump_for_interval(Dumps *dumps, const char *format, ShortText amount, uint64_t time)
{
    uint64_t highest = LARGER(dumps->at_last_dump.in_use, dumps->reached.in_use);
    Dump dump = {.visitor = -1};
    snprintf(dump.reason, sizeof dump.reason, format, amount.text,
             size(dumps->reached.in_use).text);
    dumps->at_last_dump = dumps->reached;
    dumps->at_last_dump.in_use = highest;
    return add_for_now(dumps, dump, time);
}

// An event either allocates or frees, so the total's change tells how much.
static Error *watch_heap(void *context, TaskMoment task)
{
    Dumps *dumps = context;
    DumpIntervals *now = &dumps->reached;
    const DumpIntervals *last = &dumps->at_last_dump, *intervals = &dumps->intervals;
    uint64_t in_use = (uint64_t)LARGER(dumps->guests->heap.log.total, 0);
    now->allocated += in_use - SMALLER(in_use, now->in_use);
    now->freed += now->in_use - SMALLER(in_use, now->in_use);
    now->in_use = in_use;
    now->ns = task.time;
    if (dumps->waiting.count >= MOST_WAITING)
        return NULL;
    if (has_passed(now->allocated, last->allocated, intervals->allocated))
        return dump_for_interval(dumps, "%s allocated in all, %s in use", size(now->allocated),
                                 task.time);
    if (has_passed(now->freed, last->freed, intervals->freed))
        return dump_for_interval(dumps, "%s freed in all, %s in use", size(now->freed), task.time);
    if (has_passed(in_use, last->in_use, intervals->in_use))
        return dump_for_interval(dumps, "%s in use", size(in_use), task.time);
    if (has_passed(now->ns, last->ns, intervals->ns))
        return dump_for_interval(dumps, "%s since the last dump, %s in use",
                                 units_format(UNIT_NANOSECONDS, (int64_t)(now->ns - last->ns)),
                                 task.time);
    return NULL;
}

static void answer(const Dumps *dumps, int visitor)
{
    GperftoolsAnswer state = dumps_describe(dumps);
    send(visitor, &state, sizeof state, MSG_NOSIGNAL);
}

static Error *handle_request(void *context, const Visitor *visitor)
{
    Dumps *dumps = context;
    uint32_t kind = visitor->request.kind;
    if (visitor->peer.pid != dumps->pid || dumps->stop_request)
        return NULL;
    if (kind == GPERFTOOLS_STATE)
        answer(dumps, visitor->fd);
    if (kind == GPERFTOOLS_STOP || kind == GPERFTOOLS_EXIT) {
        dumps->stop_request = kind;
        dumps->stopper = fcntl(visitor->fd, F_DUPFD_CLOEXEC, 0);
    }
    if (kind != GPERFTOOLS_DUMP && !(kind == GPERFTOOLS_TEXT && dumps->is_heap))
        return NULL;
    Dump dump = {.is_text = kind == GPERFTOOLS_TEXT,
                 .visitor = fcntl(visitor->fd, F_DUPFD_CLOEXEC, 0)};
    snprintf(dump.reason, sizeof dump.reason, "%s",
             *visitor->request.label ? visitor->request.label : "no reason given");
    return add_for_now(dumps, dump, dumps->guests->limit);
}

Error *dumps_create(Recorder *recorder, const GperftoolsOrder *order, pid_t pid,
                    DumpIntervals intervals, Dumps **result)
{
    Reception *reception = recorder_reception(recorder);
    if (!reception->meeting.is_open)
        return error_new("cannot open the recorder's socket; allow abstract Unix sockets");
    TRY(ALLOCATE(result, 1));
    Guests *guests = recorder_guests(recorder);
    uint64_t start = guests->sink->recording.start_time;
    **result = (Dumps){recorder,
                       guests,
                       pid,
                       order->is_heap != 0,
                       .file_count = order->dump_count,
                       .next_rewrite = order->is_heap ? UINT64_MAX : start + FIRST_REWRITE,
                       .intervals = intervals,
                       .at_last_dump.ns = start,
                       .stopper = -1};
    reception->handler = handle_request;
    guests->heap_watcher = order->is_heap ? watch_heap : NULL;
    reception->handler_context = guests->heap_watcher_context = *result;
    return NULL;
}

void dumps_destroy(Dumps *dumps)
{
    if (!dumps)
        return;
    VECTOR_EACH (dump, &dumps->waiting)
        file_close(&dump->visitor);
    vector_free(&dumps->waiting);
    file_close(&dumps->stopper);
    free(dumps);
}

GperftoolsAnswer dumps_describe(const Dumps *dumps)
{
    GperftoolsAnswer state = {.dump_count = dumps->file_count,
                              .samples = dumps->guests->sink->totals.samples};
    memcpy(state.recording, recorder_reception(dumps->recorder)->name.text, sizeof state.recording);
    return state;
}

// Each time reads the whole trace, so the pauses grow with it.
static Error *rewrite_if_due(Dumps *dumps)
{
    uint64_t now = dumps->guests->limit;
    if (now < dumps->next_rewrite || dumps->waiting.count || dumps->stop_request)
        return NULL;
    uint64_t pause = (now - dumps->guests->sink->recording.start_time) / 4;
    dumps->next_rewrite = now + SMALLER(LARGER(pause, FIRST_REWRITE), SLOWEST_REWRITE);
    return add_for_now(dumps, (Dump){.visitor = -1}, now);
}

static Error *add_last(Dumps *dumps)
{
    Dump dump = {.visitor = -1};
    if (dumps->stop_request == GPERFTOOLS_STOP && dumps->is_heap)
        return NULL;
    if (dumps->stop_request == GPERFTOOLS_EXIT && dumps->is_heap)
        snprintf(dump.reason, sizeof dump.reason, "Exiting, %s in use",
                 size(dumps->reached.in_use).text);
    else
        snprintf(dump.reason, sizeof dump.reason, "%s",
                 dumps->stop_request == GPERFTOOLS_STOP   ? "Stopped"
                 : dumps->stop_request == GPERFTOOLS_EXIT ? "Exiting"
                                                          : "Ended");
    return add(dumps, dump);
}

Error *dumps_record(Dumps *dumps, DumpsAttendant *attend, void *context)
{
    while (!dumps->stop_request && !recorder_is_done(dumps->recorder)) {
        TRY(recorder_step(dumps->recorder, NULL, NULL));
        TRY(rewrite_if_due(dumps));
        TRY(attend(context));
    }
    TRY(recorder_finish(dumps->recorder));
    return add_last(dumps);
}

const Dump *dumps_next(const Dumps *dumps)
{
    return dumps->waiting.count ? dumps->waiting.items : NULL;
}

void dumps_complete(Dumps *dumps, int text)
{
    Dump *first = dumps->waiting.items;
    if (first->visitor >= 0 && first->is_text)
        meeting_give_descriptor(&(Visitor){first->visitor}, text);
    else if (first->visitor >= 0)
        answer(dumps, first->visitor);
    file_close(&first->visitor);
    memmove(first, first + 1, --dumps->waiting.count * sizeof *first);
}

void dumps_answer_stop(const Dumps *dumps)
{
    if (dumps->stopper >= 0)
        answer(dumps, dumps->stopper);
}
