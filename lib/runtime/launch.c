#include "runtime/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/environment.h"
#include "runtime/system.h"

enum { STACK_SIZE = 64 << 10 };

// The two children share it with the caller, whose own stack may be small.
typedef struct {
    _Alignas(16) char stacks[2][STACK_SIZE];
    char block[4096], line[PATH_MAX + 128], path[PATH_MAX];
    const char *argument;
    int socket;
    long failure;
    char *environment[];
} Launch;

// The loader's name for the file may be relative to a folder that the program has since left.
static char *find_own_file(Launch *launch)
{
    long fd = system_call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    bool is_found = false;
    size_t length = 0;
    for (long size; !is_found &&
                    (size = system_call(SYS_read, fd, launch->block, sizeof launch->block)) > 0;) {
        for (long i = 0; i < size && !is_found; i++) {
            if (launch->block[i] != '\n') {
                launch->line[length] = launch->block[i];
                length += length < sizeof launch->line - 1;
                continue;
            }
            launch->line[length] = '\0';
            length = 0;
            const char *dash = strchr(launch->line, '-');
            is_found = dash && strtoull(dash + 1, NULL, 16) > (uintptr_t)find_own_file;
        }
    }
    system_call(SYS_close, fd);
    return is_found ? strchr(launch->line, '/') : NULL;
}

static void try_folder(Launch *launch, const char *folder, size_t length, const char *step)
{
    if (snprintf(launch->path, sizeof launch->path, "%.*s%s/dprof", (int)length, folder, step) >=
        (int)sizeof launch->path)
        return;
    const char *words[] = {"dprof", launch->argument, NULL};
    system_call(SYS_execve, launch->path, words, launch->environment);
}

static int become_dprof(void *context)
{
    Launch *launch = context;
    // The terminal's signals are for the program; the recorder still has work to do after them.
    system_call(SYS_setsid);
    system_call(SYS_dup3, launch->socket, STDIN_FILENO, 0);
    system_call(SYS_fcntl, STDIN_FILENO, F_SETFD, 0);
    const char *own = find_own_file(launch);
    if (own) {
        size_t length = (size_t)(strrchr(own, '/') - own);
        try_folder(launch, own, length, "");
        try_folder(launch, own, length, "/../bin");
    }
    for (const char *at = environment_get("PATH"); at && *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        if (*at == '/')
            try_folder(launch, at, length, "");
        at += length;
    }
    launch->failure = -ENOENT;
    return EXIT_FAILURE;
}

// Returns once the child has ended or run exec. Until it does the latter, its end sends no signal,
// and an ordinary wait does not see it.
static int start_child(Launch *launch, int (*run)(void *), char *stack)
{
    int pid = clone(run, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, launch);
    if (pid < 0)
        launch->failure = -errno;
    return pid;
}

static void reap(int pid)
{
    if (pid > 0)
        system_call(SYS_wait4, pid, NULL, __WCLONE, NULL);
}

static int leave_orphan(void *context)
{
    Launch *launch = context;
    int pid = start_child(launch, become_dprof, launch->stacks[1]);
    if (launch->failure)
        reap(pid);
    return EXIT_SUCCESS;
}

static void start_detached(Launch *launch)
{
    // A handler must not run in a child that shares the program's memory.
    uint64_t all = UINT64_MAX, before = 0;
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    int adopts_orphans = 0;
    system_call(SYS_prctl, PR_GET_CHILD_SUBREAPER, &adopts_orphans);
    if (adopts_orphans)
        system_call(SYS_prctl, PR_SET_CHILD_SUBREAPER, 0);
    reap(start_child(launch, leave_orphan, launch->stacks[0]));
    if (adopts_orphans)
        system_call(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

// With these, the recorder would be profiled in its turn.
static bool is_withheld(const char *entry)
{
    return environment_value(entry, "LD_PRELOAD") || environment_value(entry, "CPUPROFILE") ||
           environment_value(entry, "HEAPPROFILE");
}

int launch_dprof(const char *argument)
{
    size_t count = environment_count(), size = sizeof(Launch) + (count + 1) * sizeof(char *);
    Launch *launch = system_allocate(size);
    if (!launch)
        return -ENOMEM;
    for (size_t i = 0, kept = 0; i < count && environ[i]; i++)
        if (!is_withheld(environ[i]))
            launch->environment[kept++] = environ[i];
    int ends[2] = {-1, -1};
    launch->failure = system_call(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
    launch->argument = argument;
    launch->socket = ends[1];
    if (!launch->failure)
        start_detached(launch);
    int failure = (int)launch->failure;
    system_call(SYS_munmap, launch, size);
    system_call(SYS_close, ends[1]);
    if (failure)
        system_call(SYS_close, ends[0]);
    return failure ? failure : ends[0];
}
