#include "cmd/agent/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "capture/descriptors.h"
#include "cmd/agent/process.h"

static const uint64_t FIRST_PAUSE = 100 * NS_PER_MS, LONGEST_PAUSE = 60 * NS_PER_SECOND;

// Where memory runs out, the kernel should end this process and not the service.
static void volunteer_for_oom(void)
{
    AUTO_CLOSE int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    error_free(file_write_all(fd, (Bytes){(const uint8_t *)"1000", 4}));
}

// Blocked, they would pass over their handlers, such as the one for a file that was truncated.
static void unblock_faults(void)
{
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaddset(&set, faults[i]);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

bool child_start(Child *child, const AgentConfig *config, int kept, int also_kept)
{
    child->started_at = clock_ns(CLOCK_MONOTONIC);
    pid_t pid = fork();
    child->pid = LARGER(pid, 0);
    if (pid < 0) {
        log_message(LEVEL_ERROR, "cannot start the agent's %s: %s", child->name, strerror(errno));
        child_put_off(child);
    }
    if (pid)
        return false;
    char name[16];
    snprintf(name, sizeof name, "dprof-%s", child->name);
    prctl(PR_SET_NAME, name);
    setsid();
    unblock_faults();
    const int needed[] = {kept, also_kept, log_descriptor()};
    descriptors_keep_only(needed, COUNT_OF(needed));
    volunteer_for_oom();
    process_step_aside(&config->process);
    return true;
}

void child_signal(const Child *child, int number)
{
    if (child->pid)
        kill(child->pid, number);
}

bool child_see_end(Child *child, int status, bool was_killed_here)
{
    child->pid = 0;
    if (WIFSIGNALED(status) && !was_killed_here)
        log_message(LEVEL_ERROR,
                    "the agent's %s was ended by signal %d (%s); the service is not affected",
                    child->name, WTERMSIG(status), strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && !WEXITSTATUS(status);
}

void child_put_off(Child *child)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    bool has_lasted = now - child->started_at >= LONGEST_PAUSE;
    child->pause =
        has_lasted ? FIRST_PAUSE : SMALLER(LARGER(2 * child->pause, FIRST_PAUSE), LONGEST_PAUSE);
    child->next_start = now + child->pause;
}

uint64_t child_cpu_time(const Child *child)
{
    clockid_t clock;
    return clock_getcpuclockid(child->pid, &clock) == 0 ? clock_ns(clock) : 0;
}
