// longjmp abandons traced frames, to the nearer or the farther of two buffers.
// @build: cc -O2 -g -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 100 0% main;outer;inner$
// @total: calls 600 0% main;outer;inner;**;descend$
// @total: calls 100 0% main;outer;inner;descend$
// @total: calls 75 0% main;outer;inner;landed_near$
// @total: calls 25 0% main;outer;landed_far$
// @total: calls 100 0% main;tally$
#include <setjmp.h>
#include <stdio.h>

#define TRACED __attribute__((noipa))

static jmp_buf near, far;

TRACED long landed_near(long value)
{
    return value * 3 % 1009;
}
TRACED long landed_far(long value)
{
    return value * 5 % 1009;
}
TRACED long tally(long sum, long value)
{
    return sum * 7 % 1009 + value;
}

TRACED long descend(long value, int depth)
{
    volatile long copy = value;
    if (depth == 5)
        longjmp(copy % 4 ? near : far, 1);
    return depth > 5 ? 0 : descend(value, depth + 1) + copy;
}

TRACED long inner(long value)
{
    if (setjmp(near))
        return landed_near(value);
    return descend(value, 0);
}

TRACED long outer(long value)
{
    if (setjmp(far))
        return landed_far(value);
    return inner(value);
}

int main(void)
{
    long sum = 0;
    for (long i = 0; i < 100; i++)
        sum = tally(sum, outer(i));
    printf("%ld\n", sum);
}
