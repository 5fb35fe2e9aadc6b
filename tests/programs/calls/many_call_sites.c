// Ten thousand calls with nothing between them, each with a return address of its own.
// @record: --calls
// @record: --count-only
// @total: calls 20000 0% run;bump$
#include "traced.h"

#define TEN(x) x x x x x x x x x x

static long count;

TRACED void bump(void)
{
    count++;
}

TRACED void run(void)
{
    TEN(TEN(TEN(TEN(bump();))))
}

int main(void)
{
    run();
    run();
    printf("%ld\n", count);
}
