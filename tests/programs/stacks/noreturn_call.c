// Each caller ends in a noreturn call, so its return address is the start of the next function.
// @build: cc -O2 -g -fno-toplevel-reorder -fno-reorder-functions -fno-align-functions -o prog "$SRC"
// @status: 3
// @stack: cpu 95% ^_start;**;main;give_up;report;finish;spin
// @stack: cpu 0%-0% bystander_*
#include <stdio.h>
#include <stdlib.h>

__attribute__((noipa)) static unsigned long spin(unsigned long x)
{
    for (long i = 0; i < 300000000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

__attribute__((noipa, noreturn)) static void finish(unsigned long x)
{
    printf("%lu\n", spin(x));
    exit(3);
}

__attribute__((noipa, noreturn)) static void report(unsigned long x)
{
    volatile unsigned long details[40];
    details[0] = x;
    finish(details[0]);
}

int bystander_one(int x)
{
    return x + 1;
}

__attribute__((noipa, noreturn)) static void give_up(unsigned long x)
{
    report(x + 1);
}

int bystander_two(int x)
{
    return x + 2;
}

int main(void)
{
    give_up(1);
}

int bystander_three(int x)
{
    return x + 3;
}
