#include "capture/tracer.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/tracer_refusal.h"
#include "capture/tracer_stops.h"

static const uint64_t LONGEST_SERVICE = 2 * NS_PER_MS;
// Sleeping and waking cost more than the usual gap between two system calls.
static const uint64_t LONGEST_SPIN = 50 * NS_PER_US;
static const uint64_t WAIT_FOR_PARENT = 100 * NS_PER_MS, ROLL_CALL_DELAY = 50 * NS_PER_MS;
static const uint64_t LONGEST_FAREWELL = 200 * NS_PER_MS, FAREWELL_INTERVAL = 100 * NS_PER_MS;

Error *tracer_add_client(Tracer *tracer, TracerClient client)
{
    tracer->wants_syscalls |= client.wants_syscalls;
    tracer->must_stay |= client.wants_seccomp;
    return vector_push(&tracer->clients, client);
}

void tracer_interrupt(Tracee *tracee)
{
    tracee->is_asked = ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0) == 0;
}

static bool seize(const Tracer *tracer, uint32_t tid)
{
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
    if (tracer->follows_children || tracer->must_stay)
        options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    if (tracer->must_stay)
        options |= PTRACE_O_TRACESECCOMP;
    if (tracer_feeds_space(tracer))
        options |= PTRACE_O_TRACEEXIT;
    return ptrace(PTRACE_SEIZE, tid, 0, options) == 0;
}

// A thread stops at its calls only once it has stopped for something else.
static void start_following_calls(Tracer *tracer, Tracee *tracee)
{
    tracee->is_spared =
        restart_judge_wait(&tracee->restart, tracee->pid, tracee->tid) == WAIT_PARTIAL;
    if (tracee->is_spared)
        tracer->next_roll_call = clock_ns(CLOCK_MONOTONIC) + ROLL_CALL_DELAY;
    else
        ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
}

static Error *seize_running(Tracer *tracer, uint32_t pid, uint32_t tid)
{
    if (!seize(tracer, tid)) {
        int code = errno;
        // It has ended, or came with a thread that is held already.
        TaskStatus status = proc_read_status(tid);
        bool is_gone = !status.state || status.state == 'Z' || status.state == 'X';
        return is_gone || status.tracer == (uint32_t)gettid()
                   ? NULL
                   : tracer_explain_refusal(code, tid, true);
    }
    TRY(tracer_add_tracee(tracer, pid, tid, false));
    Tracee *tracee = table_find(&tracer->tracees, &tid);
    if (tracer->wants_syscalls)
        start_following_calls(tracer, tracee);
    if (!tracee->is_spared)
        return NULL;
    return sink_warn(tracer->drain->sink,
                     "thread %u was blocked in a large transfer, which a stop would cut short; its "
                     "system calls are recorded only from when it is found outside one",
                     tid);
}

// The threads that a seized one starts come by themselves, so a pass that finds none is the last.
static Error *seize_threads(Tracer *tracer, uint32_t pid)
{
    AUTO_VECTOR IdVector tids = {0};
    for (size_t before = SIZE_MAX; before != tracer->tracees.count;) {
        before = tracer->tracees.count;
        TRY(proc_list_threads(pid, &tids));
        VECTOR_EACH (tid, &tids)
            if (!table_find(&tracer->tracees, tid))
                TRY(seize_running(tracer, pid, *tid));
    }
    return NULL;
}

static Error *attach(Tracer *tracer)
{
    VECTOR_EACH (pid, &tracer->drain->scope->pids)
        TRY(scope_excuse(tracer->drain->scope, *pid, seize_threads(tracer, *pid)));
    // A thread that was being started as its parent was seized shows up a little later.
    tracer->next_roll_call = clock_ns(CLOCK_MONOTONIC) + ROLL_CALL_DELAY;
    return NULL;
}

static Error *call_roll(Tracer *tracer)
{
    tracer->next_roll_call = UINT64_MAX;
    VECTOR_EACH (tracee, &tracer->tracees)
        if (tracee->is_spared && !tracer->is_leaving)
            start_following_calls(tracer, tracee);
    VECTOR_EACH (pid, &tracer->drain->scope->pids)
        if (!tracer->is_leaving && table_find(&tracer->tracees, pid))
            TRY(error_tolerate(seize_threads(tracer, *pid)));
    return NULL;
}

static void set_suspension(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGTTIN);
    sigprocmask(how, &signals, NULL);
}

static void ring_alarms(Tracer *tracer, uint64_t now)
{
    tracer->next_alarm = UINT64_MAX;
    VECTOR_EACH (tracee, &tracer->tracees) {
        uint64_t deadline = tracee->restart.deadline;
        if (!deadline)
            continue;
        if (deadline <= now && tracee->is_in_call)
            ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
        else if (deadline > now) // otherwise its next stop sets the alarm again
            tracer->next_alarm = SMALLER(tracer->next_alarm, deadline);
    }
}

// The target keeps the command's status and usage, so it must be the one to reap it.
static Error *reap(Tracer *tracer, uint32_t tid)
{
    if (tid == (uint32_t)tracer->target->pid && !target_is_attached(tracer->target))
        target_reap(tracer->target);
    else
        waitpid((pid_t)tid, NULL, WNOHANG | __WALL);
    return tracer_see_exit(tracer, tid);
}

// A new thread may stop before its parent has told of it, and waits for that unless the parent
// died.
static Error *answer_reports(Tracer *tracer, uint64_t now)
{
    Error *error = NULL;
    size_t kept = 0;
    VECTOR_EACH (report, &tracer->reports) {
        if (!error && !table_find(&tracer->tracees, &report->tid) &&
            now > report->time + WAIT_FOR_PARENT) {
            uint32_t pid = proc_read_status(report->tid).pid;
            if (pid)
                error = tracer_add_tracee(tracer, pid, report->tid,
                                          !tracer->follows_children && pid == report->tid);
            if (!pid || error) {
                error_free(tracer_answer_stop(tracer, *report));
                continue;
            }
        }
        if (error || !table_find(&tracer->tracees, &report->tid))
            tracer->reports.items[kept++] = *report;
        else
            error = tracer_answer_stop(tracer, *report);
    }
    tracer->reports.count = kept;
    return error;
}

// Stops are only peeked at where possible: a signal whose stop has been taken from the kernel is
// lost if this process dies. The others are taken, and answered together, because the kernel always
// offers the same thread first.
static Error *serve_once(Tracer *tracer, bool *found)
{
    *found = false;
    Error *shortage = NULL;
    for (size_t turns = tracer->tracees.count + 1; turns; turns--) {
        siginfo_t news = {0};
        if (waitid(P_ALL, 0, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !news.si_pid)
            break;
        *found = true;
        TracerReport report = {(uint32_t)news.si_pid, news.si_status, clock_ns(CLOCK_MONOTONIC)};
        if (news.si_code != CLD_TRAPPED) {
            TRY(reap(tracer, report.tid));
            continue;
        }
        bool is_alone = tracer->tracees.count == 1;
        if ((is_alone || report.status < NSIG) && table_find(&tracer->tracees, &report.tid)) {
            TRY(tracer_answer_stop(tracer, report));
            if (is_alone)
                break;
            continue;
        }
        shortage = vector_reserve(&tracer->reports, tracer->reports.count + 1);
        if (shortage) { // no thread may stay stopped for want of memory
            error_free(tracer_answer_stop(tracer, report));
            break;
        }
        if (waitid(P_PID, report.tid, &news, WSTOPPED | WNOHANG | __WALL) == 0 && news.si_pid) {
            report.status = news.si_status;
            tracer->reports.items[tracer->reports.count++] = report;
        }
    }
    Error *error = tracer->reports.count ? answer_reports(tracer, clock_ns(CLOCK_MONOTONIC)) : NULL;
    if (shortage)
        error_free(error);
    return shortage ?: error;
}

static Error *keep_appointments(Tracer *tracer, uint64_t now)
{
    if (now >= tracer->next_alarm)
        ring_alarms(tracer, now);
    if (now >= tracer->suspend_at) {
        tracer->suspend_at = UINT64_MAX;
        tracer->suspend_asked_at = 0;
        set_suspension(SIG_UNBLOCK); // it stops here, if it was sent the signal too
        set_suspension(SIG_BLOCK);
    }
    if (tracer->target->has_ended && !target_is_attached(tracer->target))
        TRY(tracer_see_exit(tracer, (uint32_t)tracer->target->pid));
    return now >= tracer->next_roll_call ? call_roll(tracer) : NULL;
}

Error *tracer_serve(Tracer *tracer)
{
    if (!tracer_is_on(tracer) || tracer->failure)
        return TAKE(tracer->failure);
    uint64_t start = clock_ns(CLOCK_MONOTONIC), now = start, spin_until = 0;
    bool spins = tracer->wants_syscalls || tracer->must_stay;
    do {
        TRY(serve_once(tracer, &tracer->has_more));
        now = clock_ns(CLOCK_MONOTONIC);
        if (tracer->has_more && spins)
            spin_until = now + LONGEST_SPIN;
        else if (now < spin_until)
            sched_yield(); // the thread may need this very CPU
    } while ((tracer->has_more || now < spin_until) && now < start + LONGEST_SERVICE);
    return keep_appointments(tracer, now);
}

uint64_t tracer_patience(const Tracer *tracer, uint64_t now)
{
    if (!tracer_is_on(tracer))
        return UINT64_MAX;
    if (tracer->has_more)
        return 0;
    uint64_t next =
        SMALLER(SMALLER(tracer->next_alarm, tracer->next_roll_call), tracer->suspend_at);
    if (tracer->reports.count)
        next = SMALLER(next, now + NS_PER_MS);
    return LARGER(next, now) - now;
}

// Only a stopped thread can be let go.
static void ask_to_leave(Tracer *tracer, WaitKind worst)
{
    VECTOR_EACH (tracee, &tracer->tracees)
        if (!tracer->must_stay && !tracee->is_ending && !tracee->restart.deadline &&
            !tracee->is_asked &&
            restart_judge_wait(&tracee->restart, tracee->pid, tracee->tid) <= worst)
            tracer_interrupt(tracee);
}

// A call that is being restarted would fail if this process ended while it stood at its entry, or
// after its alarm had rung.
static bool awaits_stops(const Tracer *tracer)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    VECTOR_EACH (tracee, &tracer->tracees) {
        uint64_t deadline = tracee->restart.deadline;
        if (tracee->is_asked || (deadline && (!tracee->is_in_call || deadline <= now)))
            return true;
    }
    return tracer->reports.count || (tracer->has_more && !tracer->must_stay);
}

static void serve_quietly(Tracer *tracer)
{
    Error *error = tracer_serve(tracer);
    if (tracer->is_leaving)
        error_free(error);
    else
        tracer->failure = error;
}

static uint64_t attend(void *context, bool *is_needed)
{
    Tracer *tracer = context;
    serve_quietly(tracer);
    if (tracer->is_leaving && !tracer->target->has_ended)
        ask_to_leave(tracer, WAIT_TIMED);
    if (tracer->is_leaving && !tracer->tracees.count)
        set_suspension(SIG_UNBLOCK);
    *is_needed = tracer->must_stay && tracer->tracees.count;
    uint64_t patience = tracer_patience(tracer, clock_ns(CLOCK_MONOTONIC));
    return tracer->tracees.count ? SMALLER(patience, FAREWELL_INTERVAL) : patience;
}

Error *tracer_start(Tracer *tracer, Target *target, PerfDrain *drain, bool follows_children)
{
    if (!tracer->clients.count)
        return NULL;
    tracer->target = target;
    tracer->drain = drain;
    tracer->follows_children = follows_children;
    tracer->next_alarm = tracer->next_roll_call = tracer->suspend_at = UINT64_MAX;
    target->attendant = attend;
    target->attendant_context = tracer;
    // While this process is stopped, so is any thread that gets a signal.
    set_suspension(SIG_BLOCK);
    if (target_is_attached(target) && !target->is_held)
        return attach(tracer);
    uint32_t pid = (uint32_t)target->pid;
    tracer->awaits_exec = true;
    return seize(tracer, pid) ? tracer_add_tracee(tracer, pid, pid, false)
                              : tracer_explain_refusal(errno, pid, false);
}

void tracer_leave(Tracer *tracer)
{
    if (!tracer_is_on(tracer) || tracer->is_leaving)
        return;
    tracer->is_leaving = true;
    error_free(TAKE(tracer->failure));
    serve_quietly(tracer);
    ask_to_leave(tracer, WAIT_STURDY);
    // On a slow machine it takes longer, so the wait goes on while threads keep leaving.
    size_t fewest = SIZE_MAX;
    for (uint64_t end = 0;; usleep(100)) {
        serve_quietly(tracer);
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (tracer->tracees.count < fewest)
            end = now + LONGEST_FAREWELL;
        fewest = SMALLER(fewest, tracer->tracees.count);
        if (!awaits_stops(tracer) || now >= end)
            return;
    }
}

void tracer_free(Tracer *tracer)
{
    if (tracer_is_on(tracer) && tracer->awaits_exec && tracer->target->channel >= 0) {
        // The command was never released, and must not stop on its way out.
        kill(tracer->target->pid, SIGKILL);
        tracer->is_leaving = true;
        target_wait(tracer->target);
    }
    tracer_leave(tracer);
    if (tracer_is_on(tracer))
        tracer->target->attendant = NULL;
    vector_free(&tracer->clients);
    table_free(&tracer->tracees);
    vector_free(&tracer->reports);
    error_free(tracer->failure);
    *tracer = (Tracer){0};
}
