#include "capture/syscall_stops.h"

#include <sys/syscall.h>

static Error *see_call(void *context, TracerStop *stop)
{
    SyscallLog *log = context;
    const SyscallInfo *call = &stop->call;
    if (call->op == PTRACE_SYSCALL_INFO_EXIT)
        return syscall_log_exit(log, &(SyscallExit){stop->task, call->exit.rval, true});
    if (call->arch != SYSCALL_ARCHITECTURE)
        return syscall_log_see_foreign(log);
    // A thread may stop at both, and the two lay out their fields alike.
    if ((call->op == PTRACE_SYSCALL_INFO_SECCOMP) != log->options->with_seccomp ||
        !syscall_log_wants(log, call->entry.nr))
        return NULL;
    stop->wants_exit = true;
    RawSample sample;
    TRY(tracer_unwind(stop, &sample));
    if (!sample.is_unwound)
        return NULL;
    SyscallEntry entry = {stop->task, call->entry.nr, .user = sample.user, .stack_is_full = true,
                          .is_stopped = true};
    memcpy(entry.arguments, call->entry.args, sizeof entry.arguments);
    // The time that the unwinding took is not the call's.
    entry.task.time = clock_ns(CLOCK_MONOTONIC);
    return syscall_log_enter(log, &entry);
}

static Error *see_exec(void *context, TracerStop *stop)
{
    SyscallLog *log = context;
    if (!tracer_feeds_space(stop->tracer))
        TRY(perf_drain(stop->tracer->drain));
    SyscallExit exit = {stop->task, .has_number = true, .number = SYS_execve};
    return log->owes_exec ? syscall_log_exit(log, &exit) : NULL;
}

TracerClient syscall_stops_client(SyscallLog *log, const SyscallOptions *options)
{
    return (TracerClient){log, .wants_syscalls = !options->with_seccomp,
                          .wants_seccomp = options->with_seccomp, .on_syscall = see_call,
                          .on_exec = see_exec};
}
