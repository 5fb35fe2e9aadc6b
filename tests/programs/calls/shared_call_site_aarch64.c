// One instruction leads to two library functions. The one that is loaded last is counted, and only
// when it is the one.
// @machine: aarch64
// @total: calls 3 0% main;either;labs$
// @total: calls 0 0% main;either;toupper$
#include "assembly_aarch64.h"
#include "traced.h"

#define LOAD(name) "adrp x1, :got:" #name "; ldr x1, [x1, :got_lo12:" #name "];"

FUNCTION(either, LOAD(toupper) "tbz x0, 63, 1f;" LOAD(labs) "1: br x1");

int main(void)
{
    for (long value = -3; value < 100; value++)
        printf("%ld\n", either(value));
}
