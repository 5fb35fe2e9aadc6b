// A -fpatchable-function-entry build, with a landing pad in front of the padding.
// @machine: x86_64 cet
// @machine: aarch64 bti
// @variant: cet FLAGS=-fcf-protection
// @variant: bti FLAGS=-mbranch-protection=bti
// @build: cc -O2 -g -fpatchable-function-entry=5 $FLAGS -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 1 0% main$
// @total: calls 40 0% main;visit$
// @total: calls 780 0% main;visit;weigh$
// @total: calls 820 0% weigh$
// @total: calls 1 0% main;printf$
// @total: calls 40 0% main;weigh$
#include <stdio.h>

#define TRACED __attribute__((noipa))

TRACED long weigh(long sum, int item)
{
    return sum * 7 % 1009 + item;
}

TRACED long visit(int items)
{
    long sum = 0;
    for (int item = 0; item < items; item++)
        sum = weigh(sum, item);
    return sum;
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 40; i++)
        sum = weigh(sum + visit(i), i);
    printf("%ld\n", sum);
}
