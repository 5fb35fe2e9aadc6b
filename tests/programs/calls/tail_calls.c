// Tail calls, direct, by pointer and into libc: each counts, under or in place of its caller.
// @total: calls 50 0% main;first$
// @total: calls 50 0% main;**;second$
// @total: calls 50 0% main;**;third$
// @total: calls 50 0% main;**;strtol$
// @total: calls 251 0% main;**;ping$
// @total: calls 250 0% main;**;pong$
// @total: calls 51 0% main;tally$
#include <stdio.h>
#include <stdlib.h>

#define TRACED __attribute__((noipa))

static const char digits[] = "1234567890";

TRACED long third(long value)
{
    return strtol(digits + value % 7, NULL, 10);
}
long (*volatile next)(long) = third;
TRACED long second(long value)
{
    return next(value * 5 + 1);
}
TRACED long first(long value)
{
    return second(value * 3 + 2);
}

long pong(long left, long sum);

TRACED long ping(long left, long sum)
{
    sum = sum * 3 % 1009;
    return left ? pong(left - 1, sum + 1) : sum;
}

TRACED long pong(long left, long sum)
{
    sum = sum * 5 % 1009;
    return left ? ping(left - 1, sum + 2) : sum;
}

TRACED long tally(long sum, long value)
{
    return sum * 7 % 1009 + value;
}

int main(void)
{
    long sum = tally(0, ping(500, 1));
    for (long i = 0; i < 50; i++)
        sum = tally(sum, first(i));
    printf("%ld\n", sum);
}
