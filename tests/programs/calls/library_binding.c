// Library calls count once however they are bound, and a function keeps its one address.
// @machine: x86_64 ibt
// @variant: lazy FLAGS=-Wl,-z,lazy
// @variant: now FLAGS=-Wl,-z,now
// @variant: no-plt FLAGS=-fno-plt
// @variant: no-pie FLAGS="-fno-pie -no-pie"
// @variant: ibt FLAGS="-fcf-protection -Wl,-z,ibtplt"
// @variant: lld FLAGS=-fuse-ld=lld
// @variant: gold FLAGS=-fuse-ld=gold
// @build: cc -O2 -g -fno-builtin $FLAGS -o prog "$SRC" -lm
// @total: calls 30 0% ^main;strlen$
// @total: calls 30 0% ^main;pow$
// @total: calls 30 0% ^main;by_jump;strtol$
// @total: calls 30 0% ^main;labs$
#include "traced.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

JUMPING long by_jump(const char *text)
{
    return strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    double sum = 0;
    for (int i = 0; i < 30; i++)
        sum += strlen(argv[0]) + pow(1.5, i) + by_jump("12") + labs(-i);
    printf("%a %d\n", sum, dlsym(RTLD_DEFAULT, "labs") == (void *)labs);
}
