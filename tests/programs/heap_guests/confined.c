// It shuts itself into an empty folder and new namespaces, where no recorder can be found.
// @variant: root SPACES=0
// @variant: network SPACES=CLONE_NEWNET
// @variant: pids SPACES=CLONE_NEWPID
// @build: mkdir empty && cc -O2 -g -pthread -DSPACES=$SPACES -o prog "$SRC"
// @total: live-bytes 100 0% ^_start;**;main;allocate$
// @total: live-bytes 100 0% ^_start;**;main;in_child;allocate$
// @total: live-bytes 100 0% start_thread;allocate$
#include "../heap/site.h"

#include <sched.h>

SITE void *allocate(void *unused)
{
    return held = malloc(100);
}

SITE void in_child(void)
{
    allocate(NULL);
    run_thread(allocate, NULL);
    _exit(0);
}

int main(void)
{
    REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWNS | SPACES) == 0);
    REQUIRE(chroot("empty") == 0 && chdir("/") == 0);
    allocate(NULL);
    pid_t pid = fork();
    if (!pid)
        in_child();
    await_child(pid);
}
