// Calls work() 7 times inside a region; each call spins and leaks 1000 bytes.
#include <dprof.h>
#include <stdlib.h>
#include <time.h>

void *volatile kept;

__attribute__((noinline)) void work(void)
{
    kept = malloc(1000);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int main(void)
{
    DPROF_REGION("all work");
    for (int i = 0; i < 7; i++)
        work();
    return 0;
}
