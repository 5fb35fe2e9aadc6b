// Two makecontext coroutines suspend inside traced frames, so returns come out of call order.
// @build: cc -O2 -g -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 50 0% squares;yield$
// @total: calls 50 0% cubes;yield$
// @total: calls 50 0% squares;square$
// @total: calls 50 0% cubes;cube$
// @total: calls 102 0% main;resume$
// @total: calls 102 0% main;tally$
// @total: calls 0 0% yield;**;tally$
#include <stdio.h>
#include <ucontext.h>

#define TRACED __attribute__((noipa))

static ucontext_t scheduler, tasks[2];
static char stacks[2][256 << 10];
static long produced;

TRACED long square(long n)
{
    return n * n % 1009;
}
TRACED long cube(long n)
{
    return n * n * n % 1009;
}
TRACED long tally(long sum, long value)
{
    return sum * 7 % 1009 + value;
}

TRACED void yield(ucontext_t *self, long value)
{
    produced = value;
    swapcontext(self, &scheduler);
}

TRACED void squares(void)
{
    for (long n = 0; n < 50; n++)
        yield(&tasks[0], square(n));
}

TRACED void cubes(void)
{
    for (long n = 0; n < 50; n++)
        yield(&tasks[1], cube(n));
}

TRACED long resume(ucontext_t *task)
{
    swapcontext(&scheduler, task);
    return produced;
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        getcontext(&tasks[i]);
        tasks[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        tasks[i].uc_link = &scheduler;
        makecontext(&tasks[i], i ? cubes : squares, 0);
    }
    long sum = 0;
    for (int turn = 0; turn < 102; turn++)
        sum = tally(sum, resume(&tasks[turn % 2]));
    printf("%ld\n", sum);
}
