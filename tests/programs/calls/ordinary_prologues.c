// Everyday -O2 functions start with a branch, a call or a global, which a patch must relocate.
// @total: calls 100 0% main;starts_with_branch$
// @total: calls 100 0% main;starts_with_call$
// @total: calls 100 0% main;starts_with_call;starts_with_load$
// @total: calls 100 0% main;starts_with_increment$
// @total: calls 100 0% main;starts_with_compare$
// @total: calls 100 0% main;starts_with_constant$
#include <stdio.h>

#define TRACED __attribute__((noipa))

int counter, enabled = 1;

TRACED int starts_with_branch(const int *value)
{
    return value ? *value * 1001 + 3 : -1;
}
TRACED int starts_with_load(void)
{
    return counter * 7;
}
TRACED int starts_with_call(void)
{
    return starts_with_load() % 13;
}
TRACED void starts_with_increment(void)
{
    counter += 3;
}
TRACED int starts_with_compare(int a, int b)
{
    return enabled == 1 ? a : b;
}
TRACED double starts_with_constant(double value)
{
    return value * 1.0625;
}

int main(void)
{
    double sum = 0;
    for (int i = 0; i < 100; i++) {
        starts_with_increment();
        sum += starts_with_branch(i % 2 ? &i : NULL) + starts_with_call();
        sum = starts_with_constant(sum + starts_with_compare(i, -i));
    }
    printf("%a %d\n", sum, counter);
}
