// It closes every descriptor, and then can open no more. New threads and children are still seen.
// @record: --heap=1
// @record: --heap=2
// @total: live-bytes 100 0% ^_start;**;main;allocate$
// @total: live-bytes 100 0% start_thread;allocate$
// @total: live-bytes 100 0% ^_start;**;main;detach;allocate$
#include "site.h"

#include <fcntl.h>
#include <sys/resource.h>

SITE void *allocate(void *unused)
{
    return held = malloc(100);
}

SITE void detach(void)
{
    REQUIRE(setsid() > 0 && chdir("/") == 0 && clearenv() == 0);
    allocate(NULL);
    run_thread(allocate, NULL);
    _exit(0);
}

int main(void)
{
    for (int fd = 3; fd < 1024; fd++)
        REQUIRE(fcntl(fd, F_GETFD) < 0);
    closefrom(0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    allocate(NULL);
    pid_t pid = fork();
    if (!pid)
        detach();
    await_child(pid);
}
