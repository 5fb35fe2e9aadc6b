#include "capture/wall_source.h"

// Switches wake nobody, so the recorder looks; less often once the target has been still for a
// while.
static const uint64_t LOOK_INTERVAL = 2 * NS_PER_MS, QUIET_LOOK_INTERVAL = 5 * NS_PER_MS;
static const uint64_t QUIET_AFTER = 40 * NS_PER_MS;
// Looks are rarer still while the target computes, unless frequent ones would explain a hundredth
// of the time more.
static const uint64_t BUSY_LOOK_INTERVAL = 10 * NS_PER_MS, LONGEST_ALERT = 1000 * NS_PER_MS;
enum { ALERT_FOR_GAIN = 100 };
static const uint64_t LONGEST_LOOK = 2 * NS_PER_MS, YOUNG_WAIT = 500 * NS_PER_MS;
// Reading takes a hundredth of a core over time, and can save up for a few thousand threads.
enum { BUDGET_DIVISOR = 100, MOST_CREDIT = 200 * 1000 * 1000 };

void wall_source_start(WallSource *wall, WallLog *log, PerfSession *session)
{
    *wall = (WallSource){log, .credit = MOST_CREDIT};
    wall->polled = wall->last_switch = clock_ns(CLOCK_MONOTONIC);
    wall->alert_until = wall->polled + LONGEST_ALERT;
    switch_stacks_start(&wall->kernel, session, wall->polled);
}

void wall_source_free(WallSource *wall)
{
    table_free(&wall->threads);
    vector_free(&wall->queue);
    blocked_reader_free(&wall->reader);
    switch_stacks_free(&wall->kernel);
}

// No switch of the thread lies between `since` and `time`.
static Error *advance(WallSource *wall, WallThread *thread, uint64_t time)
{
    if (thread->read_stack && thread->read_at < time)
        thread->stack = thread->read_stack;
    if (time <= thread->since)
        return NULL;
    uint64_t duration = time - thread->since;
    thread->since = time;
    return wall_log_add(wall->log, (TaskMoment){thread->pid, thread->tid, time}, thread->state,
                        duration, thread->stack);
}

static Error *enter(WallSource *wall, WallThread *thread, WallState state)
{
    thread->state = state;
    thread->is_unknown = false;
    thread->read_at = thread->stack = thread->read_stack = thread->next_stack = 0;
    if (state != WALL_BLOCKED || thread->is_queued)
        return NULL;
    thread->is_queued = true;
    return vector_push(&wall->queue, thread->tid);
}

// A thread that neither switches nor is sampled is blocked.
static Error *forget_state(WallSource *wall, WallThread *thread)
{
    TRY(enter(wall, thread, WALL_BLOCKED));
    thread->is_unknown = true;
    return NULL;
}

static Error *add_thread(WallSource *wall, TaskMoment task, WallThread **thread)
{
    TRY(table_put(&wall->threads, &task.tid, thread));
    **thread = (WallThread){task.tid, task.pid, .since = task.time};
    return NULL;
}

// NULL for one that has ended. One whose start was lost begins here.
static Error *find_thread(WallSource *wall, TaskMoment task, WallThread **thread)
{
    *thread = table_find(&wall->threads, &task.tid);
    if (*thread || !wall->log || !table_find(&wall->log->sink->space.threads, &task.tid))
        return NULL;
    TRY(add_thread(wall, task, thread));
    return forget_state(wall, *thread);
}

Error *wall_source_adopt(WallSource *wall, uint64_t now)
{
    if (!wall->log)
        return NULL;
    WallThread *thread;
    VECTOR_EACH (known, &wall->log->sink->space.threads)
        TRY(find_thread(wall, (TaskMoment){known->process->pid, known->tid, now}, &thread));
    return NULL;
}

Error *wall_source_see_start(WallSource *wall, TaskMoment task, WallState state)
{
    if (!wall->log)
        return NULL;
    WallThread *thread;
    TRY(add_thread(wall, task, &thread));
    return task.time < wall->blind_until ? forget_state(wall, thread) : enter(wall, thread, state);
}

static void see_end_of_wait(WallSource *wall, uint64_t start, uint64_t end)
{
    uint64_t length = end - SMALLER(start, end);
    if (length >= 2 * BUSY_LOOK_INTERVAL)
        return;
    // Its length, times the chance that frequent looks catch it.
    uint64_t gain = length * SMALLER(length, LOOK_INTERVAL) / LOOK_INTERVAL;
    wall->alert_until =
        SMALLER(LARGER(wall->alert_until, end) + gain * ALERT_FOR_GAIN, end + LONGEST_ALERT);
}

Error *wall_source_see_switch(WallSource *wall, TaskMoment task, WallState state)
{
    WallThread *thread;
    TRY(find_thread(wall, task, &thread));
    if (!thread || task.time < wall->blind_until)
        return NULL;
    wall->last_switch = task.time;
    bool is_out = state != WALL_RUNNING, was_out = thread->state != WALL_RUNNING;
    // Two counters may report one switch of a thread that started during the attaching.
    if (is_out == was_out && !thread->is_unknown)
        return NULL;
    if (is_out == was_out) {
        thread->state = is_out ? WALL_RUNNING : WALL_RUNNABLE;
        thread->stack = thread->read_stack = 0;
    }
    if (thread->state == WALL_BLOCKED)
        see_end_of_wait(wall, thread->since, task.time);
    uint32_t stack = is_out ? thread->next_stack : 0;
    TRY(advance(wall, thread, task.time));
    TRY(enter(wall, thread, state));
    wall->kernel.switches += is_out;
    thread->stack = stack;
    return stack ? switch_stacks_add_leaf(&wall->kernel, wall->log, state, &thread->stack) : NULL;
}

Error *wall_source_see_switch_stack(WallSource *wall, const RawSample *sample)
{
    WallThread *thread;
    TRY(find_thread(wall, sample->task, &thread));
    return thread && sample->task.time >= wall->blind_until
               ? switch_stacks_unwind(&wall->kernel, wall->log, sample, &thread->next_stack)
               : NULL;
}

Error *wall_source_see_sample(WallSource *wall, TaskMoment task)
{
    WallThread *thread;
    TRY(find_thread(wall, task, &thread));
    wall->last_sample = task.time;
    if (thread && thread->is_unknown && task.time >= wall->blind_until)
        TRY(enter(wall, thread, WALL_RUNNING));
    return thread && thread->state == WALL_RUNNING ? advance(wall, thread, task.time) : NULL;
}

Error *wall_source_see_rename(WallSource *wall, TaskMoment task)
{
    WallThread *thread = table_find(&wall->threads, &task.tid);
    if (!thread)
        return NULL;
    TRY(advance(wall, thread, task.time));
    return wall_log_end_thread(wall->log, task.tid);
}

Error *wall_source_see_exit(WallSource *wall, TaskMoment task)
{
    TRY(wall_source_see_rename(wall, task));
    table_remove(&wall->threads, &task.tid);
    return NULL;
}

Error *wall_source_end_process(WallSource *wall, TaskMoment task)
{
    for (size_t i = wall->threads.count; i-- > 0;) {
        task.tid = wall->threads.items[i].tid;
        if (wall->threads.items[i].pid == task.pid)
            TRY(wall_source_see_exit(wall, task));
    }
    return NULL;
}

Error *wall_source_see_loss(WallSource *wall, uint64_t from, uint64_t to)
{
    wall->blind_until = LARGER(wall->blind_until, to);
    VECTOR_EACH (thread, &wall->threads) {
        TRY(advance(wall, thread, from));
        TRY(enter(wall, thread, WALL_LOST));
        TRY(advance(wall, thread, to));
        TRY(forget_state(wall, thread));
    }
    return NULL;
}

uint64_t wall_source_patience(const WallSource *wall, uint64_t now)
{
    if (!wall->log || wall->log->sink->is_paused)
        return UINT64_MAX;
    if (now > wall->alert_until && now < wall->last_sample + QUIET_AFTER)
        return BUSY_LOOK_INTERVAL;
    return now > wall->last_switch + QUIET_AFTER ? QUIET_LOOK_INTERVAL : LOOK_INTERVAL;
}

static Error *look_at(WallSource *wall, WallThread *thread)
{
    BlockedResult result;
    TRY(blocked_stack_read(&wall->reader, wall->log,
                           (TaskMoment){thread->pid, thread->tid, wall->drained}, &result,
                           &thread->read_stack));
    thread->read_at = clock_ns(CLOCK_MONOTONIC);
    if (thread->is_unknown && result == BLOCKED_IS_GONE)
        return wall_source_see_exit(wall, (TaskMoment){thread->pid, thread->tid, thread->since});
    // Its next switch tells which it was, if it comes before the next flush.
    if (thread->is_unknown && result == BLOCKED_IS_RUNNING)
        thread->state = WALL_RUNNING;
    return switch_stacks_learn(&wall->kernel, wall->log, thread->stack, thread->read_stack);
}

// As the credit runs low, what is left is kept for the waits that weigh most.
static uint64_t least_age(int64_t credit)
{
    return credit > MOST_CREDIT / 2   ? 50 * NS_PER_US
           : credit > MOST_CREDIT / 4 ? 5 * NS_PER_MS
           : credit > MOST_CREDIT / 8 ? 50 * NS_PER_MS
                                      : 250 * NS_PER_MS;
}

Error *wall_source_poll(WallSource *wall, uint64_t drained)
{
    if (!wall->log)
        return NULL;
    uint64_t now = clock_ns(CLOCK_MONOTONIC), used = 0, deadline = now + LONGEST_LOOK;
    wall->credit =
        SMALLER(wall->credit + (int64_t)(now - wall->polled) / BUDGET_DIVISOR, MOST_CREDIT);
    wall->polled = now;
    wall->drained = drained;
    switch_stacks_regulate(&wall->kernel, now);
    bool may_look = wall->credit > 0 && !wall->log->sink->is_paused;
    uint64_t age = least_age(wall->credit);
    size_t kept = 0;
    VECTOR_EACH (tid, &wall->queue) {
        WallThread *thread = table_find(&wall->threads, tid);
        if (!thread)
            continue;
        bool is_wanted = thread->state == WALL_BLOCKED && !thread->read_at;
        if (is_wanted && (!may_look || thread->since + age > now)) {
            wall->queue.items[kept++] = *tid;
            continue;
        }
        thread->is_queued = false;
        if (!is_wanted)
            continue;
        used = used ? used : clock_ns(CLOCK_THREAD_CPUTIME_ID);
        TRY(look_at(wall, thread));
        may_look = clock_ns(CLOCK_MONOTONIC) < deadline;
    }
    wall->queue.count = kept;
    wall->credit -= used ? (int64_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - used) : 0;
    return NULL;
}

Error *wall_source_settle(WallSource *wall, uint64_t time)
{
    VECTOR_EACH (thread, &wall->threads) {
        // The switches that would disprove the latest readings may still be in the rings.
        uint32_t unproven = thread->read_at >= wall->drained ? thread->read_stack : 0;
        thread->read_stack -= unproven;
        TRY(advance(wall, thread, time));
        thread->read_stack += unproven;
    }
    return NULL;
}

Error *wall_source_flush(WallSource *wall)
{
    VECTOR_EACH (thread, &wall->threads) {
        bool awaits_stack =
            thread->state == WALL_BLOCKED && (!thread->read_at || thread->read_at >= wall->drained);
        if (!awaits_stack || thread->since + YOUNG_WAIT < wall->drained)
            TRY(advance(wall, thread, wall->drained));
    }
    return NULL;
}
