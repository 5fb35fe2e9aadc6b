// No frame pointers, as every distribution builds: two callers share one leaf, 3 to 1.
// @stack: cpu 95% ^_start;**;main
// @stack: cpu 65%-85% main;heavy;spin
// @stack: cpu 15%-35% main;light;spin
#include <stdio.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink = sink * 31 + 1;
}

__attribute__((noipa)) static void heavy(void)
{
    spin(3000000);
    sink++;
}
__attribute__((noipa)) static void light(void)
{
    spin(1000000);
    sink++;
}

int main(void)
{
    for (int i = 0; i < 50; i++) {
        heavy();
        light();
    }
    printf("%lu\n", sink);
}
