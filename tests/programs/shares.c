// One second of CPU time, in shares that are known by construction:
//
//   main;early               30%   on two lines, 20% and 10%
//   main;descend x 4;bottom  10%
//   main;late;mix (inlined)  20%   after the two above
//   worker_main;crunch       25%   in the thread "worker"
//   main;child_main;crunch   15%   in the process "child"
//
// touch_pages takes most of the page faults.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

OUT_OF_LINE static void early(void)
{
    BUSY(200); // the longer line
    BUSY(100); // the shorter line
}

OUT_OF_LINE static void bottom(void)
{
    BUSY(100);
}

OUT_OF_LINE static void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    else
        bottom();
    STAY_ON_STACK();
}

__attribute__((always_inline)) static inline void mix(void)
{
    BUSY(200);
}

OUT_OF_LINE static void late(void)
{
    mix();
}

OUT_OF_LINE static void crunch(long ms)
{
    BUSY(ms);
}

OUT_OF_LINE static void *worker_main(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    crunch(250);
    return NULL;
}

OUT_OF_LINE static void child_main(void)
{
    prctl(PR_SET_NAME, "child");
    crunch(150);
    _exit(0);
}

OUT_OF_LINE static void touch_pages(void)
{
    size_t page = (size_t)getpagesize(), size = 2000 * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
}

int main(void)
{
    if (fork() == 0)
        child_main();
    pthread_t worker;
    pthread_create(&worker, NULL, worker_main, NULL);
    touch_pages();
    early();
    descend(4);
    late();
    pthread_join(worker, NULL);
    wait(NULL);
    return 0;
}
