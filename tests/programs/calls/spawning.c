// posix_spawn, system, popen, a fork in a thread and exec each leave parent and child their calls.
// @record: --calls
// @record: -P .@libc.so
// @total: calls 40 0% main;in_new_image;step$
// @total: calls 10 0% forker;in_child;step$
// @total: calls 30 0% main;between;step$
// @total: calls 1 0% forker$
#include "traced.h"

#include <spawn.h>
#include <sys/wait.h>

#define STEPS(name)                  \
    TRACED void name(void)           \
    {                                \
        for (int i = 0; i < 10; i++) \
            step(i);                 \
    }
STEPS(in_new_image)
STEPS(in_child)
STEPS(between)

TRACED void *forker(void *unused)
{
    if (!fork()) {
        in_child();
        _exit(0);
    }
    wait(NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_new_image();
        return 0;
    }
    char *again[] = {"./prog", "again", NULL};
    int status;
    REQUIRE(!posix_spawn(NULL, *again, NULL, NULL, again, environ) && wait(&status) && !status);
    between();
    REQUIRE(!system("./prog again"));
    between();
    REQUIRE(!pclose(popen("./prog again", "r")));
    pthread_t thread;
    pthread_create(&thread, NULL, forker, NULL);
    pthread_join(thread, NULL);
    execv("./missing", again);
    between();
    execv(*again, again);
    return 1;
}
