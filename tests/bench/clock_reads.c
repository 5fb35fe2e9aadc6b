// Prints the seconds that two reads of the CPU's counter take.
#include <stdio.h>
#include <time.h>
#include <x86intrin.h>

enum { PAIRS = 5000000 };

int main(void)
{
    static volatile unsigned long long ticks;
    clock_t start = clock();
    for (int i = 0; i < PAIRS; i++) {
        ticks = __rdtsc();
        ticks = __rdtsc();
    }
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / PAIRS);
    return ticks == 0;
}
