// Static musl, with a second thread. musl may lack unwind tables, so nothing is claimed above it.
// @needs: musl-gcc
// @build: musl-gcc -O2 -g -static -pthread -o prog "$SRC"
// @stack: cpu 50%-80% main;in_main;spin$
// @stack: cpu 20%-45% worker;in_thread;spin$
// @stack: cpu 0%-0% main;**;worker
#include <pthread.h>
#include <stdio.h>

__attribute__((noipa)) static unsigned long spin(unsigned long x, long rounds)
{
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

__attribute__((noipa)) static unsigned long in_main(void)
{
    return spin(1, 200000000) + 1;
}
__attribute__((noipa)) static unsigned long in_thread(void)
{
    return spin(2, 100000000) + 1;
}

static void *worker(void *result)
{
    *(unsigned long *)result = in_thread();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    unsigned long theirs;
    if (pthread_create(&thread, NULL, worker, &theirs))
        return 1;
    unsigned long ours = in_main();
    pthread_join(thread, NULL);
    printf("%lu %lu\n", ours, theirs);
}
