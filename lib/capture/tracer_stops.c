#include "capture/tracer_stops.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "capture/proc_news.h"

enum { SYSCALL_STOP = SIGTRAP | 0x80 };
static const uint64_t TIME_TO_SUSPEND = 2 * NS_PER_SECOND, TIME_FOR_OTHERS = 20 * NS_PER_MS;

#define TELL_CLIENTS(tracer, callback, argument) \
    VECTOR_EACH (client, &(tracer)->clients)     \
        if (client->callback)                    \
    TRY(client->callback(client->context, argument))

static bool is_recorded(const Tracer *tracer, const Tracee *tracee)
{
    return !tracer->is_leaving && !tracer->awaits_exec && !tracee->is_left_out;
}

Error *tracer_add_tracee(Tracer *tracer, uint32_t pid, uint32_t tid, bool is_left_out)
{
    Tracee *tracee;
    TRY(table_put(&tracer->tracees, &tid, &tracee));
    *tracee = (Tracee){tid, pid, is_left_out};
    return NULL;
}

Error *tracer_see_exit(Tracer *tracer, uint32_t tid)
{
    Tracee tracee;
    if (!table_take(&tracer->tracees, &tid, &tracee) || !is_recorded(tracer, &tracee))
        return NULL;
    TaskMoment task = {tracee.pid, tid, clock_ns(CLOCK_MONOTONIC)};
    TELL_CLIENTS(tracer, on_exit, task);
    return tracer_feeds_space(tracer) ? proc_news_exit(tracer->drain, task) : NULL;
}

static uint32_t read_event_id(uint32_t tid)
{
    unsigned long id = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &id);
    return (uint32_t)id;
}

static Error *see_birth(Tracer *tracer, TracerStop *stop)
{
    TaskMoment parent = stop->task;
    uint32_t tid = read_event_id(parent.tid);
    // It may have been killed and reaped already.
    if (!tid || table_find(&tracer->tracees, &tid) ||
        waitid(P_PID, tid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return NULL;
    bool is_thread = tgkill((pid_t)parent.pid, (pid_t)tid, 0) == 0 || errno != ESRCH;
    bool is_left_out = stop->tracee->is_left_out || (!is_thread && !tracer->follows_children);
    TaskMoment child = {is_thread ? parent.pid : tid, tid, parent.time};
    Error *error = tracer_add_tracee(tracer, child.pid, tid, is_left_out);
    if (!error)
        vector_last(&tracer->tracees)->born_at = child.time;
    stop->tracee = table_find(&tracer->tracees, &parent.tid);
    if (error || is_left_out || tracer->is_leaving || !tracer_feeds_space(tracer))
        return error;
    return proc_news_fork(tracer->drain, child, parent);
}

// A thread that runs exec takes over the first thread's id, whose end is never reported.
static Error *see_exec(Tracer *tracer, TracerStop *stop)
{
    Tracee former;
    tracer->former_tid = read_event_id(stop->task.tid);
    if (tracer->former_tid != stop->task.tid &&
        table_take(&tracer->tracees, &tracer->former_tid, &former)) {
        stop->tracee = table_find(&tracer->tracees, &stop->task.tid);
        *stop->tracee = former;
        stop->tracee->tid = stop->task.tid;
    }
    tracer->awaits_exec = false;
    if (!is_recorded(tracer, stop->tracee))
        return NULL;
    if (tracer_feeds_space(tracer))
        TRY(proc_news_exec(tracer->drain, stop->task));
    TELL_CLIENTS(tracer, on_exec, stop);
    return NULL;
}

static Error *see_ending(Tracer *tracer, TracerStop *stop)
{
    stop->tracee->is_ending = true;
    if (!is_recorded(tracer, stop->tracee))
        return NULL;
    TRY(proc_news_ending(tracer->drain, stop->task));
    TELL_CLIENTS(tracer, on_ending, stop);
    return NULL;
}

static Error *see_syscall(Tracer *tracer, TracerStop *stop)
{
    Tracee *tracee = stop->tracee;
    SyscallInfo *call = &stop->call;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof *call, call) <= 0)
        return NULL;
    tracee->is_in_call = call->op != PTRACE_SYSCALL_INFO_EXIT;
    if (tracee->is_in_call)
        restart_see_entry(&tracee->restart, (long)call->entry.nr, call->stack_pointer,
                          stop->task.time);
    if (is_recorded(tracer, tracee))
        TELL_CLIENTS(tracer, on_syscall, stop);
    return NULL;
}

static void repair_call(TracerStop *stop, bool is_in_signal_handling, int signal)
{
    Restart *restart = &stop->tracee->restart;
    bool is_at_exit = stop->call.op == PTRACE_SYSCALL_INFO_EXIT;
    if (is_in_signal_handling || (is_at_exit && stop->call.exit.rval == -EINTR))
        restart_repair(restart, stop->task.pid, stop->task.tid, (RestartStop){is_at_exit, signal},
                       stop->task.time);
    else if (is_at_exit)
        restart_see_exit(restart, stop->task.tid, stop->call.exit.rval);
    if (is_at_exit)
        restart->entered_at = 0;
    if (restart->deadline)
        stop->tracer->next_alarm = SMALLER(stop->tracer->next_alarm, restart->deadline);
}

// After Ctrl-Z, the recorder stops only once the command has, which needs it until then.
static void follow_job_control(Tracer *tracer, const TracerStop *stop, int signal, int event)
{
    if (stop->task.pid != (uint32_t)tracer->target->pid || target_is_attached(tracer->target))
        return;
    if (!event && (signal == SIGTSTP || signal == SIGTTIN))
        tracer->suspend_asked_at = stop->task.time;
    if (stop->tracee->is_listening && stop->task.time < tracer->suspend_asked_at + TIME_TO_SUSPEND)
        tracer->suspend_at = stop->task.time + TIME_FOR_OTHERS;
}

static void resume(Tracer *tracer, const TracerStop *stop, int event, long signal)
{
    Tracee *tracee = stop->tracee;
    uint32_t tid = tracee->tid;
    bool is_unwanted = tracer->is_leaving || tracee->is_left_out;
    // Detaching marks the thread as a signal would, and so would fail the call that it is entering.
    bool owes_exit =
        is_unwanted && !tracer->must_stay && stop->call.op == PTRACE_SYSCALL_INFO_ENTRY;
    if (is_unwanted && !tracer->must_stay && !tracee->restart.deadline && !owes_exit) {
        if (ptrace(PTRACE_DETACH, tid, 0, signal) == 0)
            table_remove(&tracer->tracees, &tid);
        return;
    }
    bool is_wanted = tracer->wants_syscalls || tracee->wants_syscalls ||
                     (event == PTRACE_EVENT_SECCOMP ? stop->wants_exit : tracee->is_in_call);
    bool stops_at_calls = owes_exit || tracee->restart.deadline || tracee->restart.is_repeated ||
                          (is_wanted && is_recorded(tracer, tracee));
    if (!stops_at_calls) {
        tracee->is_in_call = false;
        tracee->restart.entered_at = 0;
    }
    ptrace(tracee->is_listening ? PTRACE_LISTEN
           : stops_at_calls     ? PTRACE_SYSCALL
                                : PTRACE_CONT,
           tid, 0, signal);
}

static Error *see_stop(Tracer *tracer, TracerStop *stop, int signal, int event)
{
    bool was_asked = stop->tracee->is_asked;
    stop->tracee->is_asked = false;
    if (signal == SYSCALL_STOP || event == PTRACE_EVENT_SECCOMP)
        TRY(see_syscall(tracer, stop));
    else if (event == PTRACE_EVENT_EXEC)
        TRY(see_exec(tracer, stop));
    else if (event == PTRACE_EVENT_EXIT)
        TRY(see_ending(tracer, stop));
    else if (event && event != PTRACE_EVENT_STOP)
        TRY(see_birth(tracer, stop));
    if (was_asked && is_recorded(tracer, stop->tracee))
        TELL_CLIENTS(tracer, on_interrupt, stop);
    // The interrupt may yet fail the call, so the farewell must wait to repair it.
    if (was_asked && tracer->is_leaving && !tracer->must_stay)
        stop->tracee->is_asked = stop->call.op == PTRACE_SYSCALL_INFO_ENTRY;
    return NULL;
}

Error *tracer_answer_stop(Tracer *tracer, TracerReport report)
{
    Tracee *tracee = table_find(&tracer->tracees, &report.tid);
    int signal = report.status & 0xff, event = report.status >> 8;
    bool is_delivery = !event && signal != SYSCALL_STOP;
    if (!tracee) {
        ptrace(tracer->must_stay ? PTRACE_CONT : PTRACE_DETACH, report.tid, 0,
               (long)(is_delivery ? signal : 0));
        return NULL;
    }
    TracerStop stop = {tracer, tracee, {tracee->pid, report.tid, report.time}};
    tracee->is_listening = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    // First, since the thread would see the EINTR if this process were killed before.
    if (is_delivery || event == PTRACE_EVENT_STOP)
        repair_call(&stop, true, is_delivery ? signal : 0);
    Error *error = see_stop(tracer, &stop, signal, event);
    if (signal == SYSCALL_STOP)
        repair_call(&stop, false, 0);
    follow_job_control(tracer, &stop, signal, event);
    resume(tracer, &stop, event, is_delivery ? signal : 0);
    return error;
}

Error *tracer_unwind(TracerStop *stop, RawSample *sample)
{
    PerfDrain *drain = stop->tracer->drain;
    Sink *sink = drain->sink;
    bool feeds_space = tracer_feeds_space(stop->tracer), has_changed;
    TRY(feeds_space ? proc_news_check_mappings(&sink->space, stop->task) : perf_drain(drain));
    *sample = (RawSample){stop->task};
    ThreadState state;
    sink->unwinder.frames.count = 0;
    sink->unwinder.end = WALK_NO_RULE;
    if (!thread_state_read(stop->task.tid, &state))
        return NULL;
    sample->is_foreign = state.is_foreign;
    sample->is_unwound = sample->stack_is_full = true;
    sample->user = (SampledStack){state.registers, .is_fresh = true,
                                  .stopped_tid = state.is_foreign ? 0 : stop->task.tid};
    SpaceThread *thread;
    TRY(space_thread(&sink->space, stop->task, &thread));
    TRY(unwinder_walk(&sink->unwinder, thread->process, &sample->user));
    if (sink->unwinder.end == WALK_WHOLE || !feeds_space)
        return NULL;
    TRY(space_reread(&sink->space, thread->process, stop->task.tid, &has_changed));
    return has_changed ? unwinder_walk(&sink->unwinder, thread->process, &sample->user) : NULL;
}
