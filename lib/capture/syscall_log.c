#include "capture/syscall_log.h"

#include <stdio.h>
#include <sys/syscall.h>

static Sink *sink_of(const SyscallLog *log)
{
    return log->calls->log.sink;
}

Error *syscall_log_resume(SyscallLog *log)
{
    if (!log->options)
        return NULL;
    Sink *sink = sink_of(log);
    if (log->segment == sink->segment)
        return NULL;
    log->segment = sink->segment;
    return trace_write(sink->writer, &(TraceItem){TRACE_SYSCALLS, .syscalls = log->tracing}, NULL);
}

Error *syscall_log_start(SyscallLog *log, const SyscallOptions *options, CallSource *calls,
                         TraceSyscalls tracing, bool is_launched)
{
    *log = (SyscallLog){options, calls, tracing, .owes_exec = is_launched};
    return syscall_log_resume(log);
}

void syscall_log_free(SyscallLog *log)
{
    VECTOR_EACH (thread, &log->threads)
        vector_free(&thread->frames);
    table_free(&log->threads);
    buffer_free(&log->values);
}

static Error *learn(SyscallLog *log, uint32_t number)
{
    if (log->known[number].function)
        return NULL;
    char unknown[32];
    snprintf(unknown, sizeof unknown, "syscall_%u", number);
    SyscallForm form = syscall_form(syscall_name(number));
    log->known[number].form = form.form;
    CallFunction function = {TRACE_FUNCTION_SYSCALL,
                             .signature = {(const uint8_t *)form.form, strlen(form.form)}};
    return call_functions_add(&log->calls->log.functions, function, form.name ? form.name : unknown,
                              &log->known[number].function);
}

bool syscall_log_wants(const SyscallLog *log, uint64_t number)
{
    return number < SYSCALL_LIMIT && syscall_is_chosen(&log->options->choice, number) &&
           !sink_of(log)->is_paused;
}

static Error *unwind(Sink *sink, const SpaceProcess *process, const SyscallEntry *entry,
                     SyscallThread *thread)
{
    Unwinder *unwinder = &sink->unwinder;
    if (!entry->is_stopped)
        TRY(unwinder_walk(unwinder, process, &entry->user));
    TRY(vector_reserve(&thread->frames, unwinder->frames.count + 1));
    VECTOR_EACH (frame, &unwinder->frames)
        TRY(sink_place_frame(sink, process, *frame, entry->task.time,
                             &thread->frames.items[thread->frames.count++]));
    TraceMarker cut = sink_cut_of_walk(unwinder->end, entry->stack_is_full);
    if (cut == TRACE_CUT_AT_HOLE)
        deep_stacks_bridge_holes(entry->task.pid, entry->user.copy);
    return cut ? vector_push(&thread->frames, placed_marker(cut)) : NULL;
}

static Error *open_call(SyscallLog *log, TaskMoment task, uint64_t number, SyscallThread **opened)
{
    TRY(table_put(&log->threads, &task.tid, opened));
    SyscallThread *thread = *opened;
    thread->pid = task.pid;
    thread->is_open = true;
    thread->is_ignored = !syscall_log_wants(log, number);
    thread->number = (uint32_t)number;
    thread->start = task.time;
    thread->frames.count = 0;
    return thread->is_ignored ? NULL : learn(log, thread->number);
}

static Error *write_entry(SyscallLog *log, const SyscallThread *thread, TaskMoment task)
{
    TRY(buffer_check(&log->values));
    CallThread *calls;
    TRY(call_source_find_thread(log->calls, task, &calls));
    return call_thread_begin_syscall(calls, log->known[thread->number].function, task.time,
                                     buffer_bytes(&log->values));
}

Error *syscall_log_enter(SyscallLog *log, const SyscallEntry *entry)
{
    if (entry->number == SYS_exit_group)
        VECTOR_EACH (other, &log->threads)
            other->is_doomed |= other->pid == entry->task.pid;
    Sink *sink = sink_of(log);
    SyscallThread *thread;
    TRY(open_call(log, entry->task, entry->number, &thread));
    SpaceThread *known;
    TRY(space_thread(&sink->space, entry->task, &known));
    thread->is_ignored |= mapping_is_runtime(
        space_find_mapping(known->process, entry->user.registers.values[REGISTER_PC]));
    if (thread->is_ignored)
        return NULL;
    TRY(unwind(sink, known->process, entry, thread));
    memcpy(thread->arguments, entry->arguments, sizeof thread->arguments);
    const StackCopy *copy = &entry->user.copy;
    SyscallMemory memory = {
        entry->is_stopped ? (pid_t)entry->task.tid : 0, copy->address, {copy->bytes, copy->size}};
    const char *form = log->known[thread->number].form;
    thread->room_for_peer = syscall_room_for_peer(form, thread->arguments, &memory);
    buffer_clear(&log->values);
    syscall_store_arguments(&log->values, form, thread->arguments, &memory);
    return write_entry(log, thread, entry->task);
}

static Error *write_sum(SyscallLog *log, const SyscallThread *thread, TaskMoment task,
                        int64_t result)
{
    Sink *sink = sink_of(log);
    TraceSyscall record = {.microseconds = task.time / NS_PER_US,
                           .duration = task.time - SMALLER(task.time, thread->start),
                           .error = syscall_failed(result) ? (uint64_t)-result : 0};
    TRY(sink_write_thread(sink, task, &record.thread));
    TRY(call_functions_write(&log->calls->log.functions, sink, task.pid,
                             log->known[thread->number].function, &record.function));
    sink->frames.count = 0;
    VECTOR_EACH (frame, &thread->frames)
        TRY(sink_push_frame(sink, *frame));
    TRY(trace_write_stack(sink->writer, sink->frames.items, sink->frames.count, &record.stack));
    log->count++;
    return trace_write(sink->writer, &(TraceItem){TRACE_SYSCALL, .syscall = record}, NULL);
}

static Error *close_call(SyscallLog *log, SyscallThread *thread, const SyscallExit *exit)
{
    thread->is_open = false;
    if (thread->is_ignored || thread->is_doomed)
        return NULL;
    if (!sink_of(log)->is_paused)
        TRY(write_sum(log, thread, exit->task, exit->result));
    buffer_clear(&log->values);
    syscall_store_result(&log->values, log->known[thread->number].form, thread->arguments,
                         thread->room_for_peer, exit->result,
                         &(SyscallMemory){exit->is_stopped ? (pid_t)exit->task.tid : 0});
    TRY(buffer_check(&log->values));
    CallThread *calls;
    TRY(call_source_find_thread(log->calls, exit->task, &calls));
    return call_thread_end_syscall(calls, exit->task.time, buffer_bytes(&log->values));
}

static bool is_exec(uint64_t number)
{
    return number == SYS_execve || number == SYS_execveat;
}

// A new thread comes out of the call that made it, and an exec has been dealt with.
static bool needs_no_entry(const SyscallExit *exit)
{
    const char *name = syscall_name(exit->number);
    return !exit->result && name &&
           (is_exec(exit->number) || strncmp(name, "clone", 5) == 0 || strstr(name, "fork"));
}

static Error *close_unseen(SyscallLog *log, const SyscallExit *exit, bool is_first_exec)
{
    SyscallThread *thread;
    TRY(open_call(log, exit->task, exit->number, &thread));
    SpaceThread *known;
    TRY(space_thread(&sink_of(log)->space, exit->task, &known));
    thread->is_ignored |= mapping_is_runtime(space_find_mapping(known->process, exit->address));
    if (!thread->is_ignored) {
        if (!is_first_exec)
            TRY(vector_push(&thread->frames, placed_marker(TRACE_CUT_NO_STACK)));
        buffer_clear(&log->values);
        syscall_store_unseen(&log->values);
        TRY(write_entry(log, thread, exit->task));
    }
    return close_call(log, thread, &(SyscallExit){exit->task, exit->result});
}

Error *syscall_log_exit(SyscallLog *log, const SyscallExit *exit)
{
    SyscallThread *thread = table_find(&log->threads, &exit->task.tid);
    if (thread && thread->is_open && (!exit->has_number || exit->number == thread->number))
        return close_call(log, thread, exit);
    if (!exit->has_number)
        return NULL;
    bool is_first_exec = log->owes_exec && is_exec(exit->number);
    log->owes_exec = false;
    return is_first_exec || !needs_no_entry(exit) ? close_unseen(log, exit, is_first_exec) : NULL;
}

Error *syscall_log_see_foreign(SyscallLog *log)
{
    static const char warning[] = "the system calls of 32-bit programs are left out";
    Sink *sink = sink_of(log);
    return strings_find(&sink->warnings, warning) ? NULL : sink_warn(sink, "%s", warning);
}

Error *syscall_log_lose(SyscallLog *log, uint64_t count, uint64_t time)
{
    log->lost += count;
    return sink_loss(sink_of(log), (TraceLoss){TRACE_LOST_SYSCALLS, time, count});
}

// The caller may be any thread, and goes on under the id of the process.
Error *syscall_log_see_exec(SyscallLog *log, TaskMoment task)
{
    for (size_t i = log->threads.count; i-- > 0;) {
        SyscallThread *thread = &log->threads.items[i];
        if (thread->pid != task.pid)
            continue;
        if (thread->is_open && is_exec(thread->number))
            TRY(close_call(log, thread, &(SyscallExit){{task.pid, thread->tid, task.time}}));
        syscall_log_see_exit(log, thread->tid);
    }
    return NULL;
}

void syscall_log_see_exit(SyscallLog *log, uint32_t tid)
{
    SyscallThread thread;
    if (table_take(&log->threads, &tid, &thread))
        vector_free(&thread.frames);
}
