// Forks catch other threads in the middle of the runtime.
// @record: --heap=1
// @record: --heap=2
// @total: live-bytes 10000 0% ^_start;**;main;in_child$
// @total: live-bytes 0 0% churn
#include "site.h"

static _Atomic int is_done;

SITE void *churn(void *unused)
{
    for (int i = 0; i < 1000000 && !is_done; i++)
        free(held = malloc(100));
    return NULL;
}

SITE void in_child(void)
{
    held = malloc(200);
    _exit(0);
}

int main(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, churn, NULL) == 0);
    for (int i = 0; i < 50; i++) {
        pid_t pid = fork();
        if (!pid)
            in_child();
        await_child(pid);
    }
    is_done = 1;
    pthread_join(thread, NULL);
}
