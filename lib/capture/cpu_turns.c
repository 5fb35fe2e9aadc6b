#include "capture/cpu_turns.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "space/proc.h"

// A recorder that wakes later than this got its CPU where another thread gave it up.
static const uint64_t PROMPT_WAKING = 4 * NS_PER_US;
static const uint64_t SHORTEST_SLICE = 100 * NS_PER_US;
static const int64_t SWITCH_TIME = 2 * NS_PER_US;

static int open_entry(uint32_t tid, const char *entry)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/%s", tid, tid, entry);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int task_times_open(uint32_t tid)
{
    return open_entry(tid, "schedstat");
}

void task_times_read(int fd, TaskTimes *times)
{
    char text[80] = "", *at = text;
    if (pread(fd, text, sizeof text - 1, 0) <= 0)
        return;
    times->ran = strtoull(at, &at, 10);
    times->waited = strtoull(at, &at, 10);
    times->turns = strtoull(at, &at, 10);
}

bool task_is_runnable(uint32_t tid, int fd, TaskTimes *times)
{
    AUTO_CLOSE int call = open_entry(tid, "syscall");
    task_times_read(fd, times);
    char first = 0;
    if (pread(call, &first, 1, 0) == 1)
        return first == 'r'; // "running"
    return proc_read_status(tid).state == 'R';
}

// Since Linux 6.6 a thread that wakes must wait for the running one's slice to end; since 6.12, not
// if its own slice is shorter. Other kernels ignore the request.
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool own_turns_open(OwnTurns *own)
{
    *own = (OwnTurns){task_times_open((uint32_t)gettid())};
    ask_for_short_slices();
    return own->schedstat >= 0;
}

void own_turns_close(OwnTurns *own)
{
    file_close(&own->schedstat);
}

void own_turns_see_waking(OwnTurns *own, bool asks_for_stops)
{
    uint64_t waited = own->seen.waited;
    task_times_read(own->schedstat, &own->seen);
    if (!asks_for_stops)
        return;
    own->was_late = own->seen.waited - waited > PROMPT_WAKING;
    own->ran = own->seen.ran;
}

bool task_was_running(const OwnTurns *own, TaskTimes asked, TaskTimes stopped)
{
    if (stopped.turns == asked.turns)
        return true;
    // Or the recorder displaced it, and then it waited just as long as the recorder ran.
    TaskTimes now = own->seen;
    task_times_read(own->schedstat, &now);
    int64_t excess = (int64_t)(stopped.waited - asked.waited - (now.ran - own->ran));
    return !own->was_late && llabs(excess) <= SWITCH_TIME;
}
