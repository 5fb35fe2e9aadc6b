#include "capture/syscall_events.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "capture/perf_registers.h"
#include "capture/tracefs.h"

enum {
    USUAL_STACK_BYTES = 32 << 10,
    // The kernel cannot wait, so a ring must hold some milliseconds of the busiest program.
    ENTRIES_IN_RING = 4096,
    ENTRY_RING_SHARE = 8, // for that of the exits
    MOST_IN_ALL = 512 << 20,
    COMMON_FIELDS = 8, // the bytes that every tracepoint's data begins with
};

// Runs of numbers keep it within the page that the kernel takes.
static void write_filter(Buffer *filter, const SyscallChoice *choice)
{
    // The exit from rt_sigreturn has lost its number; exit_group tells which calls never return.
    buffer_put_format(filter, "id==-1||id==%d", SYS_exit_group);
    for (uint32_t first = 0, last; first < SYSCALL_LIMIT; first = last + 1) {
        for (last = first; last + 1 < SYSCALL_LIMIT && choice->has[last + 1] == choice->has[first];)
            last++;
        if (choice->has[first] && first == last)
            buffer_put_format(filter, "||id==%u", first);
        else if (choice->has[first])
            buffer_put_format(filter, "||(id>=%u&&id<=%u)", first, last);
    }
}

static RingPlan plan_rings(uint64_t stack_bytes)
{
    size_t ring = 1 << 20, cpus = (size_t)LARGER(sysconf(_SC_NPROCESSORS_ONLN), 1);
    while (ring < stack_bytes * ENTRIES_IN_RING && 2 * ring * cpus <= MOST_IN_ALL)
        ring *= 2;
    return (RingPlan){.sample_ring = ring,
                      .change_ring = ring / ENTRY_RING_SHARE,
                      .stack_bytes = (uint32_t)SMALLER(stack_bytes, FULL_STACK_BYTES) & ~7u};
}

static Error *open_session(SyscallEvents *events, const SyscallOptions *options,
                           PerfRequest request)
{
    long entry = tracefs_find("raw_syscalls/sys_enter");
    long exit = entry < 0 ? -1 : tracefs_find("raw_syscalls/sys_exit");
    if (exit < 0)
        return error_new("the tracepoints of system calls cannot be read from tracefs; run as "
                         "root, or record a command or process with --syscall-tracer ptrace");
    if (options->choice.is_partial)
        write_filter(&events->filter, &options->choice);
    events->tracepoints = (PerfTracepoints){
        (uint64_t)exit, options->choice.is_partial ? buffer_text(&events->filter) : NULL,
        plan_rings(options->stack_bytes ? options->stack_bytes : USUAL_STACK_BYTES)};
    TRY(buffer_check(&events->filter));
    EventSpec spec = {"raw_syscalls:sys_enter", UNIT_COUNT, PERF_TYPE_TRACEPOINT, (uint64_t)entry,
                      .period = 1};
    return perf_session_open(
        &events->session,
        &(PerfRequest){request.pid, &spec, 1, .follow_children = request.follow_children,
                       .scope = request.scope, .tracepoints = &events->tracepoints});
}

Error *syscall_events_open(SyscallEvents *events, const SyscallOptions *options,
                           PerfRequest request)
{
    if (!options->is_on || options->tracer == SYSCALLS_BY_PTRACE)
        return NULL;
    Error *error = open_session(events, options, request);
    if (!error || options->tracer == SYSCALLS_BY_TRACEPOINTS)
        return error;
    syscall_events_close(events);
    return error_tolerate(error);
}

Error *syscall_events_start_log(const SyscallEvents *events, const SyscallOptions *options,
                                bool is_launched, Guests *guests)
{
    if (!options->is_on)
        return NULL;
    TraceSyscalls tracing = {TRACE_BY_PTRACE};
    if (events->session.streams.count)
        tracing = (TraceSyscalls){TRACE_BY_TRACEPOINTS, events->session.plan.stack_bytes};
    return syscall_log_start(&guests->syscalls, options, &guests->calls, tracing, is_launched);
}

void syscall_events_close(SyscallEvents *events)
{
    perf_session_close(&events->session);
    buffer_free(&events->filter);
}

Error *syscall_events_read(SyscallLog *log, bool is_entry, TaskMoment task, Cursor *record)
{
    Cursor fields = cursor_over(cursor_bytes(record, cursor_u32(record)));
    cursor_bytes(&fields, COMMON_FIELDS);
    uint64_t number = cursor_u64(&fields), abi = cursor_u64(record);
    if (abi != PERF_SAMPLE_REGS_ABI_64)
        return abi == PERF_SAMPLE_REGS_ABI_32 ? syscall_log_see_foreign(log) : NULL;
    if (!is_entry) {
        SyscallExit exit = {task, (int64_t)cursor_u64(&fields), .has_number = number != UINT64_MAX,
                            .number = number};
        exit.address = cursor_u64(record);
        return record->failed || fields.failed ? NULL : syscall_log_exit(log, &exit);
    }
    SyscallEntry entry = {task, number};
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        entry.arguments[i] = cursor_u64(&fields);
    perf_registers_read_syscall(record, entry.arguments, &entry.user.registers);
    Bytes room = cursor_bytes(record, cursor_u64(record));
    uint64_t used = room.size ? cursor_u64(record) : 0;
    entry.stack_is_full = used >= room.size;
    entry.user.copy =
        (StackCopy){entry.user.registers.values[REGISTER_SP], SMALLER(used, room.size), room.data};
    return record->failed || fields.failed ? NULL : syscall_log_enter(log, &entry);
}
