#include "capture/running.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "space/proc.h"

static bool has_ended(const RunningProcess *process)
{
    return process->handle < 0 || poll(&(struct pollfd){process->handle, POLLIN, 0}, 1, 0) > 0;
}

static Error *explain_no_handle(int code, uint32_t pid)
{
    if (code == ENOSYS)
        return error_new("this kernel has no pidfd_open; attaching needs Linux 5.3");
    uint32_t owner = proc_read_origin(pid).process;
    if (owner != pid)
        return error_new("%u is a thread of process %u; record that, and choose the thread with "
                         "--tid when reading",
                         pid, owner);
    if (code == ESRCH)
        return error_new("there is no process %u; find its id with pgrep or ps", pid);
    return error_from_errno(code, "cannot attach to process %u", pid);
}

static Error *note_mapping(void *has_mappings, const MappingEvent *event)
{
    *(bool *)has_mappings = true;
    return NULL;
}

// The kernel guards the mappings as it does perf events, so they tell beforehand.
static Error *check_access(const RunningProcess *process)
{
    uint32_t pid = process->pid;
    bool has_mappings = false;
    Error *error = proc_read_mappings(pid, note_mapping, &has_mappings);
    bool is_denied = error != NULL;
    TRY(error_tolerate(error));
    if (has_ended(process))
        return error_new("process %u has ended, and only waits for its parent; check the id", pid);
    if (has_mappings)
        return NULL;
    uint32_t user = proc_read_origin(pid).user;
    if (is_denied && geteuid() == 0)
        return error_new("even root may not look into process %u here; in a container, add "
                         "--cap-add SYS_PTRACE, or run as user %u",
                         pid, user);
    if (user != geteuid())
        return error_new("process %u belongs to user %u; run dprof as that user, or as root", pid,
                         user);
    if (is_denied)
        return error_new("process %u is closed to its own user, as after a change of user or of "
                         "capabilities; run dprof as root",
                         pid);
    return error_new("process %u is a thread of the kernel; record the whole machine with -a", pid);
}

static Error *take(RunningProcess *process, int ends, bool counts_children)
{
    uint32_t pid = process->pid;
    process->handle = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process->handle < 0)
        return explain_no_handle(errno, pid);
    TRY(check_access(process));
    if (epoll_ctl(ends, EPOLL_CTL_ADD, process->handle, &(struct epoll_event){EPOLLIN}) != 0)
        return error_from_errno(errno, "cannot watch process %u", pid);
    // A child from before is not recorded, yet would add its whole life to the time as it ends.
    AUTO_VECTOR IdVector children = {0};
    if (counts_children)
        TRY(proc_list_children(pid, &children));
    process->counts_children = counts_children && !children.count;
    proc_read_times(pid, process->counts_children, &process->earlier_user,
                    &process->earlier_system);
    return NULL;
}

Error *running_add(Running *running, int ends, uint32_t pid, bool counts_children)
{
    if (pid == (uint32_t)getpid())
        return error_new("process %u is dprof itself; give another", pid);
    RunningProcess process = {pid, -1};
    Error *error = take(&process, ends, counts_children);
    if (!error)
        error = vector_push(running, process);
    if (error)
        file_close(&process.handle);
    return error;
}

void running_free(Running *running)
{
    VECTOR_EACH (process, running)
        file_close(&process->handle);
    vector_free(running);
}

bool running_have_all_ended(Running *running)
{
    size_t ended = 0;
    VECTOR_EACH (process, running) {
        if (has_ended(process))
            file_close(&process->handle);
        ended += process->handle < 0;
    }
    return ended && ended == running->count;
}

typedef struct {
    uint64_t user, system;
} Times;

typedef bool TimeReader(const RunningProcess *process, Times *times);

static bool read_own_times(const RunningProcess *process, Times *times)
{
    return proc_read_times(process->pid, process->counts_children, &times->user, &times->system);
}

// A child that is reaped meanwhile takes its time to its parent, and is missed.
static Times add_up_family(uint32_t pid)
{
    AUTO_VECTOR IdVector family = {0};
    error_free(vector_push(&family, pid));
    Times sum = {0}, own;
    for (size_t i = 0; i < family.count; i++) {
        if (proc_read_times(family.items[i], true, &own.user, &own.system))
            sum = (Times){sum.user + own.user, sum.system + own.system};
        error_free(proc_list_children(family.items[i], &family));
    }
    return sum;
}

static bool read_family_times(const RunningProcess *process, Times *times)
{
    if (!process->counts_children)
        return read_own_times(process, times);
    // The same child cannot be missed twice.
    Times first = add_up_family(process->pid), second = add_up_family(process->pid);
    *times = (Times){LARGER(first.user, second.user), LARGER(first.system, second.system)};
    return true;
}

static void read_times(Running *running, TimeReader *reader, uint64_t *user, uint64_t *system)
{
    *user = *system = 0;
    VECTOR_EACH (process, running) {
        Times all;
        // Once it has ended, its id may be another's.
        if (reader(process, &all) && !has_ended(process)) {
            process->user = all.user - SMALLER(all.user, process->earlier_user);
            process->system = all.system - SMALLER(all.system, process->earlier_system);
        }
        *user += process->user;
        *system += process->system;
    }
}

void running_read_times(Running *running, uint64_t *user, uint64_t *system)
{
    read_times(running, read_own_times, user, system);
}

void running_read_family_times(Running *running, uint64_t *user, uint64_t *system)
{
    read_times(running, read_family_times, user, system);
}
