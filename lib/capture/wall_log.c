#include "capture/wall_log.h"

// Short stretches are summed for this long, so that the file does not grow with each switch.
static const uint64_t GATHERING_TIME = 20 * NS_PER_MS;

Error *wall_log_start(WallLog *log, Sink *sink)
{
    uint32_t first = (uint32_t)sink->metrics.count;
    *log = (WallLog){sink, first, first + 1};
    sink->wall = log;
    TRY(vector_push(&sink->metrics, (TraceMetric){TRACE_WALL_METRIC, UNIT_NANOSECONDS}));
    return vector_push(&sink->metrics, (TraceMetric){TRACE_OFF_CPU_METRIC, UNIT_NANOSECONDS});
}

void wall_log_free(WallLog *log)
{
    lasting_stacks_free(&log->stacks);
    table_free(&log->accounts);
}

static Error *write_time(WallLog *log, const WallAccount *account, TraceSample sample)
{
    TaskMoment task = {account->pid, account->tid, sample.time = account->time};
    TRY(sink_write_thread(log->sink, task, &sample.thread));
    return trace_write_sample(log->sink->writer, &sample);
}

static Error *write_sum(WallLog *log, WallAccount *account, WallState state, uint64_t kept)
{
    static const TraceMarker leaves[WALL_STATE_COUNT] = {[WALL_RUNNING] = TRACE_LEAF_UNSAMPLED,
                                                         [WALL_RUNNABLE] = TRACE_LEAF_RUNNABLE,
                                                         [WALL_BLOCKED] = TRACE_LEAF_BLOCKED,
                                                         [WALL_LOST] = TRACE_LEAF_LOST};
    if (account->sums[state] <= kept)
        return NULL;
    Sink *sink = log->sink;
    bool is_off_cpu = state == WALL_RUNNABLE || state == WALL_BLOCKED;
    TraceSample sample = {is_off_cpu ? log->off_cpu_metric : log->wall_metric,
                          .weight = account->sums[state] - kept};
    account->sums[state] = kept;
    sink->frames.count = 0;
    TRY(sink_push_frame(sink, placed_marker(leaves[state])));
    TRY(sink_push_frame(sink, placed_marker(TRACE_ROOT_NOT_SEEN)));
    TRY(trace_write_stack(sink->writer, sink->frames.items, sink->frames.count, &sample.stack));
    return write_time(log, account, sample);
}

static Error *write_sums(WallLog *log, WallAccount *account, bool is_last)
{
    // Each CPU has a timer of its own, so samples do not come evenly to a thread that moves.
    enum { PERIODS_KEPT = 2 };
    uint64_t kept = is_last ? 0 : PERIODS_KEPT * log->sink->metrics.items->period;
    account->gathered_since = account->time;
    for (WallState state = 0; state < WALL_STATE_COUNT; state++)
        TRY(write_sum(log, account, state, state == WALL_RUNNING ? kept : 0));
    return NULL;
}

static Error *write_wait(WallLog *log, WallAccount *account, uint64_t duration, uint32_t stack)
{
    if (account->stack != stack || account->written_in != log->sink->segment)
        TRY(lasting_stacks_write(&log->stacks, log->sink, stack, 0, &account->written_stack));
    account->stack = stack;
    account->written_in = log->sink->segment;
    return write_time(
        log, account,
        (TraceSample){log->off_cpu_metric, .stack = account->written_stack, .weight = duration});
}

Error *wall_log_add(WallLog *log, TaskMoment task, WallState state, uint64_t duration,
                    uint32_t stack)
{
    if (!duration || log->sink->is_paused)
        return NULL;
    WallAccount *account;
    TRY(table_put(&log->accounts, &task.tid, &account));
    // A sum is written at the time of its last part, which a long stretch would carry far away.
    if (account->time && duration >= GATHERING_TIME)
        TRY(write_sums(log, account, false));
    account->pid = task.pid;
    account->time = task.time;
    if (stack)
        return write_wait(log, account, duration, stack);
    account->sums[state] += duration;
    // Running time waits for the sample that may be about to claim it.
    return state != WALL_RUNNING && task.time - account->gathered_since >= GATHERING_TIME
               ? write_sums(log, account, false)
               : NULL;
}

Error *wall_log_see_sample(WallLog *log, uint32_t tid, TraceSample sample)
{
    WallAccount *account = table_find(&log->accounts, &tid);
    if (!account || !account->sums[WALL_RUNNING])
        return NULL;
    sample.metric = log->wall_metric;
    sample.weight = SMALLER(sample.weight, account->sums[WALL_RUNNING]);
    account->sums[WALL_RUNNING] -= sample.weight;
    TRY(trace_write_sample(log->sink->writer, &sample));
    return account->time - account->gathered_since >= GATHERING_TIME
               ? write_sums(log, account, false)
               : NULL;
}

Error *wall_log_end_thread(WallLog *log, uint32_t tid)
{
    WallAccount account;
    return table_take(&log->accounts, &tid, &account) ? write_sums(log, &account, true) : NULL;
}

Error *wall_log_flush(WallLog *log, bool is_last)
{
    VECTOR_EACH (account, &log->accounts)
        TRY(write_sums(log, account, is_last));
    return NULL;
}
