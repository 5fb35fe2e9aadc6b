// 120 threads of a few milliseconds each, four at a time, on stacks that libc reuses.
// @stack: cpu 55%-85% reader;spin$
// @stack: cpu 14%-36% writer;spin$
// @stack: cpu 0%-0% ^reader
// @stack: cpu 0%-5% ^[truncated]
// @stack: cpu 0%-0% main;**;spin
#include <pthread.h>
#include <stdio.h>

__attribute__((noipa)) static unsigned long spin(unsigned long x)
{
    for (long i = 0; i < 3000000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

static void *reader(void *seed)
{
    return (void *)(spin((unsigned long)seed) + 1);
}
static void *writer(void *seed)
{
    return (void *)(spin((unsigned long)seed) + 2);
}

int main(void)
{
    unsigned long total = 0;
    for (long batch = 0; batch < 30; batch++) {
        pthread_t threads[4];
        for (long i = 0; i < 4; i++) {
            void *(*role)(void *) = i == batch % 4 ? writer : reader;
            if (pthread_create(&threads[i], NULL, role, (void *)(batch + i)))
                return 1;
        }
        for (int i = 0; i < 4; i++) {
            void *result;
            pthread_join(threads[i], &result);
            total += (unsigned long)result;
        }
    }
    printf("%lu\n", total);
}
