// The static chain arrives, also through a trampoline on the stack.
// @total: calls 100 0% ^main;outer;add*$
// @total: calls 100 0% ^main;outer;apply;add*$
#include "traced.h"

TRACED long apply(long (*function)(long), long value)
{
    return function(value);
}

TRACED long outer(long base)
{
    TRACED long add(long value)
    {
        return base += value * 1001;
    }
    long sum = add(1);
    return sum + apply(add, 2);
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum += outer(i);
    printf("%ld\n", sum);
}
