// Two hundred thousand frames, most of the usual limit on a stack.
// @stack: cpu 70% ^_start;**;main;descend;descend;**;spin
#include <stdio.h>

#define OUT_OF_LINE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

OUT_OF_LINE unsigned long spin(unsigned long x)
{
    for (long i = 0; i < 300000000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

OUT_OF_LINE unsigned long descend(int depth)
{
    return (depth ? descend(depth - 1) : spin(1)) + 1;
}

int main(void)
{
    printf("%lu\n", descend(200000));
}
