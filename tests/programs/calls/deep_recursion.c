// A million frames, which return one by one or are all left at once.
// @run: prlimit --stack=100000000 ./prog
// @total: calls 2000002 0% descend$
// @total: calls 2 0% ^main;step$
#include "traced.h"

#include <setjmp.h>

static jmp_buf top;

TRACED long descend(long left, int jumps)
{
    if (!left && jumps)
        longjmp(top, 1);
    return left ? descend(left - 1, jumps) * 3 % 1009 + 1 : 0;
}

int main(void)
{
    printf("%ld\n", step(descend(1000000, 0)));
    if (!setjmp(top))
        descend(1000000, 1);
    printf("%ld\n", step(1));
}
