// backtrace() inside traced frames names the same callers as without the tracer.
// @build: cc -O2 -g -rdynamic -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 3 0% main;outer;middle;show_stack$
// @total: calls 3 0% main;outer;middle;show_stack;backtrace$
// @total: calls 3 0% main;outer;afterwards$
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

#define TRACED __attribute__((noipa))

TRACED int show_stack(int round)
{
    void *frames[32];
    int depth = backtrace(frames, 32);
    printf("%d:", round);
    for (int i = 0; i < depth; i++) {
        Dl_info info;
        printf(" %s", dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "?");
    }
    putchar('\n');
    return depth;
}

TRACED int afterwards(int value)
{
    return value * 7 % 1009 + 1;
}
TRACED int middle(int round)
{
    return show_stack(round * 100 + 1) + round;
}
TRACED int outer(int round)
{
    return afterwards(middle(round * 100 + 2) + round);
}

int main(void)
{
    int sum = 0;
    for (int round = 0; round < 3; round++)
        sum += outer(round);
    printf("%d\n", sum);
}
