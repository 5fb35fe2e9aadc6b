#include "cmd/record_syscalls.h"

#include "cmd/output.h"
#include "formats/trace/format.h"

static Error *parse_name(const Option *option, const char *text, void *choice)
{
    return syscall_choice_add(choice, text);
}

static Error *parse_syscalls(const Option *option, const char *text, void *field)
{
    SyscallOptions *options = field;
    options->is_on = true;
    return text ? options_split(option, text, &options->choice, parse_name) : NULL;
}

static Error *parse_stack(const Option *option, const char *text, void *field)
{
    uint64_t *bytes = field;
    TRY(units_parse_size(text, bytes));
    return *bytes >= 1 << 10 && *bytes <= 64 << 10 ? NULL
                                                   : error_new("'%s' is not from 1K to 64K", text);
}

static const char *const tracers[] = {"auto", "tracepoints", "ptrace", NULL};

const Option syscall_options[] = {
    {"syscalls", 0, "[=NAMES]",
     "also record system calls: all, or some by name or class (file, network, memory, process)",
     parse_syscalls},
    {"syscall-tracer", 0, "NAME",
     "tracepoints (fast; for root), ptrace (reads paths and buffers) or auto (the default)",
     option_choice, offsetof(SyscallOptions, tracer), .choices = tracers},
    {"syscall-stack", 0, "SIZE", "how much of a stack a tracepoint copies (default: 32K)",
     parse_stack, offsetof(SyscallOptions, stack_bytes)},
    {"seccomp", 0, NULL,
     "use ptrace, and stop only at NAMES; if dprof is killed, those calls fail from then on",
     option_flag, offsetof(SyscallOptions, with_seccomp)},
    {0},
};

Error *record_syscalls_settle(RecordOptions *options)
{
    SyscallOptions *syscalls = &options->syscalls;
    syscalls->is_on |= syscalls->tracer || syscalls->stack_bytes;
    if (syscalls->with_seccomp && !syscalls->choice.is_partial)
        return error_new("--seccomp frees the calls that are not chosen; choose some with "
                         "--syscalls=NAMES");
    if (syscalls->with_seccomp && !options->command)
        return error_new("only a command that dprof starts can be given a filter; leave out "
                         "--seccomp");
    if (syscalls->with_seccomp && syscalls->tracer == SYSCALLS_BY_TRACEPOINTS)
        return error_new("tracepoints have a filter of their own; leave out --seccomp");
    if (syscalls->with_seccomp)
        syscalls->tracer = SYSCALLS_BY_PTRACE;
    if (!scope_is_wide(&options->scope))
        return NULL;
    if (syscalls->tracer == SYSCALLS_BY_PTRACE)
        return error_new("ptrace cannot follow a cgroup or the machine; use -p, or tracepoints");
    syscalls->tracer = SYSCALLS_BY_TRACEPOINTS;
    return NULL;
}

void record_syscalls_summarize(const RecordOptions *options, const RecordProgress *result)
{
    if (!options->syscalls.is_on)
        return;
    output_message(
        "%s system call%s, traced with %s", units_count((int64_t)result->held.syscalls).text,
        units_plural(result->held.syscalls), result->syscalls_by_ptrace ? "ptrace" : "tracepoints");
    if (result->held.lost_syscalls)
        output_message(TRACE_LOST_SYSCALLS_NOTE,
                       units_count((int64_t)result->held.lost_syscalls).text);
}
