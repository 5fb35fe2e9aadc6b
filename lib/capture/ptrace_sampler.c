#include "capture/ptrace_sampler.h"

#include "base/file.h"
#include "capture/proc_news.h"

enum { CALLS_TO_WATCH = 256, PAUSE_PER_ROUND = 10 };
// A thread that has only just left a call is likely to be entering the next.
static const uint64_t SHORT_GAP = 30 * NS_PER_US, RETRY_DELAY = 100 * NS_PER_US;
static const uint64_t SLOW_WALK = 300 * NS_PER_US;

// A thread that is gone has the times that were last seen.
static TaskTimes read_times(const SampledThread *thread)
{
    AUTO_CLOSE int own = thread->schedstat < 0 ? task_times_open(thread->tid) : -1;
    TaskTimes times = thread->seen;
    task_times_read(LARGER(own, thread->schedstat), &times);
    return times;
}

static bool is_runnable(SampledThread *thread)
{
    AUTO_CLOSE int own = thread->schedstat < 0 ? task_times_open(thread->tid) : -1;
    return task_is_runnable(thread->tid, LARGER(own, thread->schedstat), &thread->seen);
}

static bool are_same(TaskTimes a, TaskTimes b)
{
    return a.ran == b.ran && a.turns == b.turns;
}

static Error *find_thread(PtraceSampler *sampler, const Tracee *tracee, SampledThread **thread)
{
    enum { MOST_KEPT_OPEN = 512 }; // objects need descriptors too
    if ((*thread = table_find(&sampler->threads, &tracee->tid)))
        return NULL;
    TRY(table_put(&sampler->threads, &tracee->tid, thread));
    SampledThread *added = *thread;
    added->schedstat = sampler->threads.count <= MOST_KEPT_OPEN ? task_times_open(added->tid) : -1;
    added->wall.time = tracee->born_at;
    if (tracee->born_at)
        return NULL;
    added->seen = added->wall.times = read_times(added);
    added->sampled = added->seen.ran;
    added->wall.time = clock_ns(CLOCK_MONOTONIC);
    return NULL;
}

static void forget_thread(PtraceSampler *sampler, uint32_t tid)
{
    SampledThread thread;
    if (table_take(&sampler->threads, &tid, &thread))
        file_close(&thread.schedstat);
}

static Error *update_name(PtraceSampler *sampler, TaskMoment task)
{
    char name[TASK_NAME_SIZE] = "";
    proc_read_name(task.tid, name);
    return proc_news_rename(sampler->tracer->drain->guests, task, name);
}

// What a thread uses after its last sample is never seen, and many a short one is never seen at
// all. To make up for both, the first sample stands for a whole interval.
static uint64_t weigh(const PtraceSampler *sampler, SampledThread *thread, TaskTimes times)
{
    uint64_t weight = times.ran - SMALLER(times.ran, thread->sampled);
    if (weight && !thread->has_sample) {
        double share = (double)times.ran / (double)(times.ran + times.waited);
        weight = LARGER(weight, (uint64_t)(share * (double)sampler->interval));
    }
    thread->sampled = times.ran;
    thread->has_sample = true;
    return weight;
}

// Outside a call only an interrupt takes the CPU away, which favours no place. Stops of threads
// that wait there would still crowd out the time in calls, so they serve only those that get no
// other.
static bool is_fair_sample(const PtraceSampler *sampler, const SampledThread *thread,
                           TaskTimes times, const ThreadState *state)
{
    enum { STARVED_ROUNDS = 24 };
    bool is_starved =
        !thread->has_sample || times.ran > thread->sampled + STARVED_ROUNDS * sampler->interval;
    return (is_starved && state->call < 0) || task_was_running(&sampler->own, thread->seen, times);
}

static bool is_delicate(uint32_t tid, long call, const uint64_t *arguments)
{
    return restart_needs_exit(call) || restart_may_cut_short(tid, call, arguments);
}

static Error *take_sample(void *context, TracerStop *stop)
{
    PtraceSampler *sampler = context;
    SampledThread *thread;
    TRY(find_thread(sampler, stop->tracee, &thread));
    ThreadState state;
    thread->is_due = false;
    if (stop->tracee->is_ending || !thread_state_read(stop->task.tid, &state))
        return NULL;
    TaskTimes times = read_times(thread);
    bool is_fair = is_fair_sample(sampler, thread, times, &state);
    thread->seen = times;
    if (!state.is_foreign && is_delicate(stop->task.tid, state.call, state.arguments)) {
        thread->calls_left = CALLS_TO_WATCH;
        stop->tracee->wants_syscalls = true;
    }
    TRY(polled_wall_see(&sampler->wall, &thread->wall, stop->task, times, 0));
    if (!is_fair)
        return NULL;
    RawSample sample;
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    proc_news_doubt_mappings(&sampler->sink->space, stop->task);
    TRY(tracer_unwind(stop, &sample));
    // A very deep stack would leave the thread no time to run. One slow walk is just a new library.
    uint64_t cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start, usual = SMALLER(cost, thread->cost);
    thread->rest = usual > SLOW_WALK ? PAUSE_PER_ROUND * usual : 0;
    thread->cost = cost;
    sample.weight = weigh(sampler, thread, times);
    return sample.weight ? sink_sample(sampler->sink, &sample) : NULL;
}

// A thread that makes large transfers is followed from call to call, so that it need not be
// interrupted inside one.
static Error *see_syscall(void *context, TracerStop *stop)
{
    PtraceSampler *sampler = context;
    SampledThread *thread = table_find(&sampler->threads, &stop->task.tid);
    if (!thread)
        return NULL;
    const SyscallInfo *call = &stop->call;
    if (call->op == PTRACE_SYSCALL_INFO_EXIT)
        thread->left_call = stop->task.time;
    else if (thread->calls_left && --thread->calls_left < CALLS_TO_WATCH / 2 &&
             is_delicate(thread->tid, (long)call->entry.nr, call->entry.args))
        thread->calls_left = CALLS_TO_WATCH;
    stop->tracee->wants_syscalls = thread->calls_left != 0;
    return thread->is_due ? take_sample(sampler, stop) : NULL;
}

static Error *see_exec(void *context, TracerStop *stop)
{
    PtraceSampler *sampler = context;
    forget_thread(sampler, stop->task.tid);
    forget_thread(sampler, stop->tracer->former_tid);
    stop->tracee->born_at = 0;
    SampledThread *thread;
    TRY(find_thread(sampler, stop->tracee, &thread));
    // Doing so for each child would slow a script down too much.
    if (stop->task.pid == (uint32_t)stop->tracer->target->pid)
        thread->calls_left = CALLS_TO_WATCH;
    stop->tracee->wants_syscalls = thread->calls_left != 0;
    return NULL;
}

static Error *see_exit(void *sampler, TaskMoment task)
{
    forget_thread(sampler, task.tid);
    return NULL;
}

static Error *settle_thread(PtraceSampler *sampler, const Tracee *tracee, uint64_t now)
{
    SampledThread *thread;
    if (!sampler->sink->wall)
        return NULL;
    TRY(find_thread(sampler, tracee, &thread));
    return polled_wall_settle(&sampler->wall, &thread->wall,
                              (TaskMoment){tracee->pid, tracee->tid, now}, read_times(thread));
}

static Error *see_ending(void *sampler, TracerStop *stop)
{
    return settle_thread(sampler, stop->tracee, stop->task.time);
}

Error *ptrace_sampler_open(PtraceSampler *sampler, Tracer *tracer, Sink *sink, uint64_t frequency)
{
    if (!frequency)
        return tracer_add_client(tracer, (TracerClient){0});
    OwnTurns own;
    if (!own_turns_open(&own))
        return error_new("the ptrace sampler needs /proc/PID/schedstat; mount /proc, or use a "
                         "kernel built with CONFIG_SCHED_INFO");
    uint64_t period = NS_PER_SECOND / frequency;
    *sampler = (PtraceSampler){tracer,
                               sink,
                               period,
                               period,
                               .random = clock_ns(CLOCK_MONOTONIC),
                               .next_retry = UINT64_MAX,
                               .own = own,
                               .wall = {sink}};
    TRY(vector_push(&sink->metrics, (TraceMetric){"cpu", UNIT_NANOSECONDS, frequency, period}));
    return tracer_add_client(
        tracer, (TracerClient){sampler, .on_syscall = see_syscall, .on_interrupt = take_sample,
                               .on_exec = see_exec, .on_ending = see_ending, .on_exit = see_exit});
}

void ptrace_sampler_free(PtraceSampler *sampler)
{
    VECTOR_EACH (thread, &sampler->threads)
        file_close(&thread->schedstat);
    if (sampler->period)
        own_turns_close(&sampler->own);
    table_free(&sampler->threads);
    polled_wall_free(&sampler->wall);
}

static void ask_for_sample(PtraceSampler *sampler, Tracee *tracee, SampledThread *thread)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    thread->is_due = tracee->is_in_call || now < thread->left_call + SHORT_GAP;
    if (!thread->is_due)
        tracer_interrupt(tracee);
    else if (!tracee->is_in_call)
        sampler->next_retry = now + RETRY_DELAY;
}

static Error *see_asleep(PtraceSampler *sampler, Tracee *tracee, SampledThread *thread,
                         TaskMoment task, uint64_t sleeps)
{
    uint32_t stack = 0;
    if (sampler->sink->wall && !sampler->sink->is_paused) {
        TRY(proc_news_check_mappings(&sampler->sink->space, task));
        TRY(polled_wall_read_stack(&sampler->wall, task, &stack));
        if (!are_same(read_times(thread), thread->seen))
            return NULL;
    }
    thread->is_asleep = true;
    // This is the one moment at which it can be stopped unharmed, to be followed from then on.
    if (RESTART_PRECEDES_STOP && !thread->calls_left && !sampler->tracer->wants_syscalls) {
        restart_note_wait(&tracee->restart, task.tid, sleeps);
        if (restart_needs_exit(tracee->restart.wait.number))
            tracer_interrupt(tracee);
    }
    return polled_wall_see(&sampler->wall, &thread->wall, task, thread->seen, stack);
}

static Error *look_at(PtraceSampler *sampler, Tracee *tracee, uint64_t now)
{
    SampledThread *thread;
    TRY(find_thread(sampler, tracee, &thread));
    TaskMoment task = {tracee->pid, tracee->tid, now};
    TaskTimes times = read_times(thread);
    bool has_run = !are_same(times, thread->seen);
    if (!has_run && thread->is_asleep)
        return polled_wall_see_still(&sampler->wall, &thread->wall, task);
    thread->is_asleep = false;
    if (has_run && !sampler->sink->is_paused) // now, while the thread need not wait for it
        TRY(update_name(sampler, task));
    if (sampler->sink->is_paused)
        thread->sampled = times.ran;
    if (is_runnable(thread) && !tracee->is_listening) {
        if (has_run && !sampler->sink->is_paused && times.ran >= thread->sampled + thread->rest)
            ask_for_sample(sampler, tracee, thread);
        return NULL;
    }
    thread->seen = read_times(thread);
    TaskStatus status = proc_read_status(task.tid);
    task.time = clock_ns(CLOCK_MONOTONIC);
    if (status.state == 'S')
        restart_see_asleep(&tracee->restart, status.sleeps, task.time);
    if (status.state == 'S' || status.state == 'D' || tracee->is_listening)
        return see_asleep(sampler, tracee, thread, task, status.sleeps);
    return NULL;
}

Error *ptrace_sampler_settle(PtraceSampler *sampler, uint64_t now)
{
    if (!sampler->period)
        return NULL;
    VECTOR_EACH (tracee, &sampler->tracer->tracees)
        if (!tracee->is_left_out && !tracee->is_ending)
            TRY(settle_thread(sampler, tracee, now));
    return NULL;
}

Error *ptrace_sampler_flush(PtraceSampler *sampler)
{
    VECTOR_EACH (thread, &sampler->threads) {
        const Tracee *tracee = table_find(&sampler->tracer->tracees, &thread->tid);
        PolledThread *wall = &thread->wall;
        if (tracee && thread->is_asleep)
            TRY(polled_wall_see(&sampler->wall, wall,
                                (TaskMoment){tracee->pid, tracee->tid, wall->seen_at}, wall->times,
                                wall->stack));
    }
    return NULL;
}

// The time up to here belongs to the state that has just ended.
static Error *see_pause_or_resumption(PtraceSampler *sampler, uint64_t now)
{
    Sink *sink = sampler->sink;
    sink->is_paused = sampler->was_paused;
    Error *error = ptrace_sampler_settle(sampler, now);
    sampler->was_paused = sink->is_paused = !sampler->was_paused;
    VECTOR_EACH (thread, &sampler->threads) {
        thread->sampled = read_times(thread).ran;
        thread->is_asleep = false;
    }
    return error;
}

// Rounds come at uneven times, so that they cannot keep step with the program.
static void plan_round(PtraceSampler *sampler, uint64_t now, uint64_t cost)
{
    sampler->interval = LARGER(sampler->period, PAUSE_PER_ROUND * cost);
    sampler->random = hash_bytes(&sampler->random, sizeof sampler->random) + now;
    uint64_t gap = sampler->interval / 2 + sampler->random % sampler->interval;
    sampler->next_round = LARGER(sampler->next_round + gap, now + gap / 2);
}

static void retry(PtraceSampler *sampler)
{
    sampler->next_retry = UINT64_MAX;
    VECTOR_EACH (thread, &sampler->threads) {
        Tracee *tracee =
            thread->is_due ? table_find(&sampler->tracer->tracees, &thread->tid) : NULL;
        if (tracee)
            ask_for_sample(sampler, tracee, thread);
    }
}

Error *ptrace_sampler_poll(PtraceSampler *sampler)
{
    enum { USUAL_THREADS = 16 };
    if (!sampler->period || sampler->tracer->awaits_exec)
        return NULL;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (sampler->was_paused != sampler->sink->is_paused)
        TRY(see_pause_or_resumption(sampler, now));
    if (now >= sampler->next_retry)
        retry(sampler);
    own_turns_see_waking(&sampler->own, now >= sampler->next_round);
    if (now < sampler->next_round)
        return NULL;
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    VECTOR_EACH (tracee, &sampler->tracer->tracees)
        if (!tracee->is_left_out && !tracee->is_ending && !tracee->is_asked)
            TRY(look_at(sampler, tracee, now));
    bool is_crowded = sampler->tracer->tracees.count > USUAL_THREADS;
    plan_round(sampler, now, is_crowded ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - start : 0);
    return NULL;
}

uint64_t ptrace_sampler_patience(const PtraceSampler *sampler, uint64_t now)
{
    uint64_t next = SMALLER(sampler->next_round, sampler->next_retry);
    return sampler->period ? LARGER(next, now) - now : UINT64_MAX;
}
