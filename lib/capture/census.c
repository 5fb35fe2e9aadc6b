#include "capture/census.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

enum { MOST_NAMED = 8 };

static Error *enter_process(Space *space, uint32_t pid, uint64_t time)
{
    AUTO_VECTOR IdVector tids = {0};
    TRY(error_tolerate(proc_list_threads(pid, &tids)));
    if (!tids.count)
        return NULL;
    TaskMoment first = {pid, pid, time};
    SpaceThread *thread;
    TRY(space_thread(space, first, &thread)); // it gives the process its name and mappings
    const SpaceProcess *process = thread->process;
    VECTOR_EACH (tid, &tids)
        TRY(space_enlist(space, process, (TaskMoment){pid, *tid, time}));
    // /proc lists a first thread that has ended, and no news of its end will come.
    if (proc_find_live_thread(pid) != pid)
        space_exit(space, first);
    return NULL;
}

// A server's work is often done by children that it started long ago.
static Error *warn_of_children(Sink *sink, const Scope *scope)
{
    AUTO_VECTOR IdVector children = {0};
    VECTOR_EACH (pid, &scope->pids)
        TRY(proc_list_children(*pid, &children));
    SCOPED(buffer_free) Buffer list = {0};
    size_t count = 0;
    VECTOR_EACH (child, &children)
        if (*child != (uint32_t)getpid() && !scope_names(scope, *child) && count++ < MOST_NAMED)
            buffer_put_format(&list, "%s%u", count > 1 ? "," : "", *child);
    if (!count)
        return NULL;
    return sink_warn(sink, "children from before the recording are left out; add them to -p: %s%s",
                     buffer_text(&list), count > MOST_NAMED ? ",..." : "");
}

static Error *warn_of_lost_files(Sink *sink)
{
    const char *example = NULL;
    size_t count = 0;
    VECTOR_EACH (image, &sink->space.images.all)
        if (!(*image)->object && *(*image)->path == '/' && !count++)
            example = (*image)->path;
    if (!count || geteuid() == 0)
        return NULL;
    return sink_warn(sink,
                     "%s%s cannot be opened as it was loaded, as after an upgrade, so stacks may "
                     "end there; run dprof as root, or restart the process",
                     example, count > 1 ? ", among others," : "");
}

Error *census_take(Sink *sink, const Scope *scope, bool follows_children)
{
    AUTO_VECTOR IdVector pids = {0};
    TRY(scope_list_processes(scope, &pids));
    VECTOR_EACH (pid, &pids)
        if (*pid && *pid != (uint32_t)getpid())
            TRY(enter_process(&sink->space, *pid, sink->recording.start_time));
    if (follows_children)
        TRY(warn_of_children(sink, scope));
    return scope_is_wide(scope) ? NULL : warn_of_lost_files(sink);
}

Error *census_explain_cuts(Sink *sink)
{
    long level = file_read_number("/proc/sys/kernel/yama/ptrace_scope", 0);
    if (!sink->totals.truncated || !level)
        return NULL;
    VECTOR_EACH (entry, &sink->space.processes)
        if (!proc_read_memory(entry->pid, 0, &(char){0}, 1) && errno == EPERM)
            return sink_warn(sink,
                             "kernel.yama.ptrace_scope is %ld, so deep stacks could not be read "
                             "to their root; %s",
                             level,
                             level > 2 ? "only a reboot can lower it"
                                       : "run dprof as root, or 'sudo sysctl "
                                         "kernel.yama.ptrace_scope=0'");
    return NULL;
}
