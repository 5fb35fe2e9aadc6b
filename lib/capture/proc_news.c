#include "capture/proc_news.h"

enum { PAUSE_PER_READING = 20 };
static const uint64_t QUICK_READING = 150 * NS_PER_US;

static Error *end_wall_time(Sink *sink, uint32_t tid)
{
    return sink->wall ? wall_log_end_thread(sink->wall, tid) : NULL;
}

Error *proc_news_check_mappings(Space *space, TaskMoment task)
{
    SpaceThread *thread;
    TRY(space_thread(space, task, &thread));
    SpaceProcess *process = thread->process;
    if (task.time < process->next_reading)
        return NULL;
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool has_changed;
    TRY(space_reread(space, process, task.tid, &has_changed));
    // Opening new files is slow, but happens once.
    uint64_t cost = has_changed ? 0 : clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    process->next_reading = clock_ns(CLOCK_MONOTONIC) + PAUSE_PER_READING * cost;
    return NULL;
}

void proc_news_doubt_mappings(Space *space, TaskMoment task)
{
    const ProcessEntry *entry = table_find(&space->processes, &task.pid);
    if (entry && entry->process->next_reading < task.time + PAUSE_PER_READING * QUICK_READING)
        entry->process->next_reading = 0;
}

Error *proc_news_rename(Guests *guests, TaskMoment task, const char *name)
{
    Space *space = &guests->sink->space;
    const SpaceThread *thread = table_find(&space->threads, &task.tid);
    if (!thread || !*name || strcmp(thread->name, name) == 0)
        return NULL;
    TRY(end_wall_time(guests->sink, task.tid));
    TRY(space_rename(space, task, name));
    guests_see_rename(guests, task);
    return NULL;
}

Error *proc_news_prepare_guests(Guests *guests)
{
    Space *space = &guests->sink->space;
    AUTO_TABLE TABLE(uint32_t) done = {0};
    bool has_newcomers = false, has_changed;
    VECTOR_EACH (entry, &guests->merge) {
        const Guest *guest = &guests->all.items[entry->stream];
        has_newcomers |= guest->state == GUEST_NEW;
        const SpaceThread *thread = table_find(&space->threads, &guest->tid);
        if (!thread || table_find(&done, &guest->pid))
            continue;
        TRY(table_intern(&done, &guest->pid, &(uint32_t){0}));
        TRY(space_reread(space, thread->process, guest->tid, &has_changed));
    }
    // Which process a new ring belongs to is not known yet.
    VECTOR_EACH (entry, &space->processes)
        if (has_newcomers && !table_find(&done, &entry->pid))
            TRY(space_reread(space, entry->process, entry->pid, &has_changed));
    return NULL;
}

Error *proc_news_drain(Guests *guests)
{
    TRY(guests_begin_drain(guests, clock_ns(CLOCK_MONOTONIC)));
    TRY(proc_news_prepare_guests(guests));
    return guests_end_drain(guests);
}

Error *proc_news_fork(PerfDrain *drain, TaskMoment child, TaskMoment parent)
{
    TRY(proc_news_drain(drain->guests));
    TRY(call_source_see_fork(&drain->guests->calls, child, parent.tid));
    return space_fork(&drain->sink->space, child, parent.pid, parent.tid);
}

Error *proc_news_exec(PerfDrain *drain, TaskMoment task)
{
    // What /proc shows now is the new program, and these events are the old one's.
    TRY(guests_begin_drain(drain->guests, task.time));
    TRY(guests_end_drain(drain->guests));
    char name[TASK_NAME_SIZE] = "";
    proc_read_name(task.tid, name);
    VECTOR_EACH (thread, &drain->sink->space.threads)
        if (thread->process->pid == task.pid)
            TRY(end_wall_time(drain->sink, thread->tid));
    TRY(guests_see_exec(drain->guests, task));
    TRY(space_exec(&drain->sink->space, task, name));
    return proc_news_check_mappings(&drain->sink->space, task);
}

Error *proc_news_ending(PerfDrain *drain, TaskMoment task)
{
    char name[TASK_NAME_SIZE] = "";
    proc_read_name(task.tid, name);
    TRY(proc_news_drain(drain->guests));
    return proc_news_rename(drain->guests, task, name);
}

Error *proc_news_exit(PerfDrain *drain, TaskMoment task)
{
    TRY(proc_news_drain(drain->guests));
    TRY(end_wall_time(drain->sink, task.tid));
    TRY(guests_see_exit(drain->guests, task));
    space_exit(&drain->sink->space, task);
    return NULL;
}
