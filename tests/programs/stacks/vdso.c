// Most samples land in the vDSO, which has no file: a frame below libc's clock_gettime.
// @stack: cpu 95% ^_start;**;main
// @stack: cpu 65%-85% main;often;poll_clock
// @stack: cpu 15%-35% main;seldom;poll_clock
// @stack: cpu 60% poll_clock;*clock_gettime*;*
#include <stdio.h>
#include <time.h>

__attribute__((noipa)) static long poll_clock(long times)
{
    struct timespec now;
    long good = 0;
    while (times--)
        good += clock_gettime(CLOCK_MONOTONIC, &now) == 0;
    return good;
}

__attribute__((noipa)) static long often(void)
{
    return poll_clock(300000) + 1;
}
__attribute__((noipa)) static long seldom(void)
{
    return poll_clock(100000) + 1;
}

int main(void)
{
    long total = 0;
    for (int i = 0; i < 50; i++)
        total += often() + seldom();
    printf("%ld\n", total);
}
