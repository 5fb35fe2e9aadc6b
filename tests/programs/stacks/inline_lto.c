// gcc -flto inlines across files, so the inlined functions' names live in another compilation unit.
// @needs: gcc
// @build: gcc -O2 -g -flto -DLIBRARY -c -o library.o "$SRC"
// @build: gcc -O2 -g -flto -o prog "$SRC" library.o
// @build: ! nm prog | grep -E 'digest|scramble'
// @stack: cpu 95% ^_start;**;main;work
// @stack: cpu 55%-85% main;work;digest;scramble$
// @stack: cpu 15%-35% main;work$
#include <stdio.h>

unsigned long digest(unsigned long x);

#ifdef LIBRARY
static unsigned long scramble(unsigned long x, long rounds)
{
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

unsigned long digest(unsigned long x)
{
    return scramble(x, 4500000) * 3;
}
#else
__attribute__((noinline, noclone)) static unsigned long work(unsigned long x)
{
    for (long i = 0; i < 1500000; i++)
        x = (x ^ x >> 9) * 2654435761u + 1;
    return digest(x);
}

int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++)
        x = work(x);
    printf("%lu\n", x);
}
#endif
