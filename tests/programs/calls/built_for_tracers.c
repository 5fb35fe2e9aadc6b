// Whatever a compiler leaves for tracers, each call counts once.
// @machine: x86_64 fentry fentry-cet listed nop short-entry retpoline split-stack
// @machine: aarch64 pg-signed entry-guarded
// @variant: fentry FLAGS="-pg -mfentry"
// @variant: fentry-cet FLAGS="-pg -mfentry -fcf-protection"
// @variant: listed FLAGS="-pg -mfentry -mrecord-mcount -fcf-protection -fno-pie -no-pie"
// @variant: nop FLAGS="-pg -mfentry -mnop-mcount -fno-pie -no-pie"
// @variant: pg-no-pie FLAGS="-pg -fno-pie -no-pie"
// @variant: before-entry FLAGS=-fpatchable-function-entry=7,2
// @variant: short-entry FLAGS="-fpatchable-function-entry=2 -fcf-protection -fno-pie -no-pie"
// @variant: retpoline FLAGS="-mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none"
// @variant: split-stack FLAGS=-fsplit-stack
// @variant: pg-signed FLAGS="-pg -mbranch-protection=standard"
// @variant: entry-guarded FLAGS="-fpatchable-function-entry=2 -mbranch-protection=standard"
// @variant: asan FLAGS="-fsanitize=address -static-libasan"
// @build: cc -O2 -g $FLAGS -o prog "$SRC"
// @total: calls 40 0% main;visit$
// @total: calls 780 0% main;visit;step$
// @total: calls 780 0% step$
// @total: calls 1 0% main;*printf$
// @total: calls 0 0% __sanitizer::*
#include "traced.h"

long (*volatile indirect)(long) = step;

TRACED long visit(int items)
{
    long sum = 0;
    while (items--)
        sum = indirect(sum);
    return sum;
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 40; i++)
        sum += visit(i);
    printf("%ld\n", sum);
}
