// A stripped program without a build ID, whose .gnu_debuglink names a file in .debug/ beside it.
// @needs: objcopy strip
// @build: cc -O2 -g -Wl,--build-id=none -o prog "$SRC"
// @build: mkdir .debug && objcopy --only-keep-debug prog .debug/prog.symbols
// @build: strip prog && objcopy --add-gnu-debuglink=.debug/prog.symbols prog
// @stack: cpu 95% ^_start;**;main
// @stack: cpu 55%-85% main;parse;scan;advance$
// @stack: cpu 15%-35% main;check;scan;advance$
#include <stdio.h>

static inline __attribute__((always_inline)) unsigned long advance(unsigned long x, long rounds)
{
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

__attribute__((noipa)) static unsigned long scan(unsigned long x, long rounds)
{
    return advance(x, rounds) * 3;
}

__attribute__((noipa)) static unsigned long parse(unsigned long x)
{
    return scan(x, 4500000) + 1;
}
__attribute__((noipa)) static unsigned long check(unsigned long x)
{
    return scan(x, 1500000) + 2;
}

int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++)
        x = check(parse(x));
    printf("%lu\n", x);
}
