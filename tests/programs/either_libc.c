// For glibc and musl alike. main, a thread and a forked child each spin and leak in a function of
// their own: 7 times 1000 bytes, 3 times 200 and twice 50.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void *volatile kept;

#define SPIN_AND_LEAK(name, size)                                         \
    __attribute__((noinline)) void name(void)                             \
    {                                                                     \
        kept = malloc(size);                                              \
        for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;) \
            for (volatile int i = 0; i < 1000000; i++)                    \
                continue;                                                 \
    }
SPIN_AND_LEAK(in_main, 1000)
SPIN_AND_LEAK(in_thread, 200)
SPIN_AND_LEAK(in_child, 50)

static void *run_thread(void *unused)
{
    for (int i = 0; i < 3; i++)
        in_thread();
    return NULL;
}

int main(void)
{
    for (int i = 0; i < 7; i++)
        in_main();
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_thread, NULL) || pthread_join(thread, NULL))
        return 1;
    if (fork() == 0) {
        in_child();
        in_child();
        _exit(0);
    }
    int status = 1;
    wait(&status);
    puts("done");
    return status != 0;
}
