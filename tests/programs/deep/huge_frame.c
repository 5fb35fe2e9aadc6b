// One frame of 256 KB lies between the hot leaf and its callers, so no stack copy reaches them.
// @stack: cpu 95% buffered;spin
// @stack: cpu 80% ^_start;**;main;process;buffered;spin
#include <stdio.h>
#include <string.h>

__attribute__((noipa)) static unsigned long spin(const char *bytes)
{
    unsigned long x = bytes[0];
    for (long i = 0; i < 350000000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

__attribute__((noipa)) static unsigned long buffered(int fill)
{
    char buffer[256 * 1024];
    memset(buffer, fill, sizeof buffer);
    return spin(buffer) + 1;
}

__attribute__((noipa)) static unsigned long process(int fill)
{
    return buffered(fill) + 1;
}

int main(void)
{
    printf("%lu\n", process(7));
}
