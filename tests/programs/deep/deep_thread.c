// A second thread works under 300 frames of 1 KB, while the main thread works near its root.
// @stack: cpu 48%-78% worker;begin;descend;**;descend;spin$
// @stack: cpu 20%-45% ^_start;**;main;spin$
// @stack: cpu 0%-10% ^[truncated]
// @stack: cpu 0%-0% main;**;descend
#include <pthread.h>
#include <stdio.h>

__attribute__((noipa)) static unsigned long spin(unsigned long x, long rounds)
{
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

__attribute__((noipa)) static unsigned long descend(int depth)
{
    volatile unsigned long frame[128];
    for (int i = 0; i < 128; i++)
        frame[i] = depth;
    return (depth ? descend(depth - 1) : spin(1, 260000000)) + frame[0];
}

__attribute__((noipa)) static unsigned long begin(void)
{
    return descend(300) + 1;
}

static void *worker(void *result)
{
    *(unsigned long *)result = begin();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    unsigned long theirs;
    if (pthread_create(&thread, NULL, worker, &theirs))
        return 1;
    unsigned long ours = spin(2, 130000000);
    pthread_join(thread, NULL);
    printf("%lu %lu\n", ours, theirs);
}
