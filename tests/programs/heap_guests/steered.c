/* Uses all of dprof.h. It is valid as C89 and as C++. */
#include <dprof.h>

#include <stdlib.h>
#include <time.h>

#define SITE __attribute__((noinline)) static

static void *volatile held;
static char pool[10][64];

/* Spends 30 ms and keeps a block. */
#define PHASE(name, size)                                    \
    SITE void name(void)                                     \
    {                                                        \
        clock_t end = clock() + CLOCKS_PER_SEC * 3 / 100;    \
        volatile int turn;                                   \
        while (clock() < end)                                \
            for (turn = 0; turn < 100000; turn = turn + 1) { \
            }                                                \
        held = malloc(size);                                 \
    }
PHASE(before, 100)
PHASE(started, 200)
PHASE(stopped, 400)
PHASE(resumed, 800)

SITE void use_pool(void)
{
    int i;
    for (i = 0; i < 10; i++)
        dprof_alloc(pool[i], sizeof pool[i]);
    for (i = 0; i < 3; i++)
        dprof_free(pool[i]);
    dprof_alloc(NULL, 1000);
    dprof_free(NULL);
    dprof_free(&pool[5][1]);
}

SITE void report_sample(void)
{
    void *caller = __builtin_return_address(0);
    dprof_alloc_sample(&pool[9][1], 100, 5000, &caller, 1);
}

int main(void)
{
    void *freed_while_stopped;
    before();
    errno = EDOM;
    dprof_start();
    if (errno != EDOM)
        return 1;
    started();
    freed_while_stopped = held;
    dprof_snapshot("first");
    dprof_stop();
    stopped();
    free(freed_while_stopped);
    dprof_start();
    resumed();
    use_pool();
    report_sample();
    dprof_snapshot(NULL);
    printf("%lu\n", (unsigned long)dprof_heap_interval());
    return 0;
}
