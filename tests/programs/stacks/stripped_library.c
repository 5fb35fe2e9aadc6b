// A stripped library: its static function has no symbol, and lies between two exported ones.
// @build: cc -O2 -s -fno-toplevel-reorder -DLIBRARY -shared -fPIC -o libbare.so "$SRC"
// @build: cc -O2 -g -o prog "$SRC" -L. -lbare -Wl,-rpath,'$ORIGIN'
// @stack: cpu 95% ^_start;**;main;exported
// @stack: cpu 55%-85% main;exported;libbare.so+0x*$
// @stack: cpu 15%-35% main;exported$
// @stack: cpu 0%-0% never_called
#include <stdio.h>

unsigned long exported(unsigned long x);

#ifdef LIBRARY
unsigned long never_called(unsigned long x)
{
    return x + 1;
}

__attribute__((noipa)) static unsigned long nameless(unsigned long x)
{
    for (long i = 0; i < 4500000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

unsigned long exported(unsigned long x)
{
    for (long i = 0; i < 1500000; i++)
        x = (x ^ x >> 9) * 2654435761u + 1;
    return nameless(x) + 1;
}
#else
int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++)
        x = exported(x);
    printf("%lu\n", x);
}
#endif
