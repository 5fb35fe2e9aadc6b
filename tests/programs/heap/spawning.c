// Every way to start a process. A child's free of what it inherited leaves the parent's block live.
// @record: --heap=1
// @record: --heap=2
// @total: live-bytes 1000 0% main;inherited$
// @total: alloc-count 1 0% main;inherited$
// @total: live-bytes 200 0% main;by_bare_fork;in_child$
// @total: live-bytes 200 0% main;by_system_call;in_child$
// @total: live-bytes 200 0% cloned;in_child$
// @total: live-bytes 300 0% main;by_vfork$
// @total: alloc-count 3 0% ^_start;**;main;in_new_image$
// @total: alloc-count 6 0% ^_start;**;main;in_parent$
// @total: live-bytes 3000 0% main;in_parent$
#include "site.h"

#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>

static char *again[] = {"./prog", "again", NULL};
static void *block;

SITE void inherited(void)
{
    block = malloc(1000);
}

SITE void in_child(void)
{
    free(block);
    held = malloc(200);
    _exit(0);
}

SITE void in_new_image(void)
{
    held = malloc(400);
}

SITE void in_parent(pid_t child)
{
    await_child(child);
    held = malloc(500);
}

SITE pid_t by_bare_fork(void)
{
    pid_t pid = _Fork();
    if (!pid)
        in_child();
    return pid;
}

SITE pid_t by_system_call(void)
{
    pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (!pid)
        in_child();
    return pid;
}

SITE int cloned(void *unused)
{
    in_child();
    return 0;
}

// Shells allocate there, on the parent's heap.
SITE pid_t by_vfork(void)
{
    pid_t pid = vfork();
    if (!pid) {
        held = malloc(300);
        held = malloc(5000);
        execv(*again, again);
        _exit(1);
    }
    free(held);
    return pid;
}

int main(int count, char **arguments)
{
    static _Alignas(16) char stack[1 << 16];
    if (count > 1) {
        in_new_image();
        return 0;
    }
    inherited();
    in_parent(by_bare_fork());
    in_parent(by_system_call());
    in_parent(clone(cloned, stack + sizeof stack, SIGCHLD, NULL));
    in_parent(by_vfork());
    pid_t pid;
    REQUIRE(posix_spawn(&pid, *again, NULL, NULL, again, environ) == 0);
    in_parent(pid);
    REQUIRE(posix_spawn(&pid, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", "./prog again", NULL},
                        environ) == 0);
    in_parent(pid);
}
