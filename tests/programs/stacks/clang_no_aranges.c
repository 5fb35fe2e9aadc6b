// A clang object, which has no .debug_aranges, lies between two gcc objects, which have.
// @needs: gcc clang
// @build: gcc -O2 -g -DFIRST -c -o first.o "$SRC"
// @build: clang -O2 -g -DSECOND -c -o second.o "$SRC"
// @build: gcc -O2 -g -c -o third.o "$SRC"
// @build: gcc -o prog first.o second.o third.o
// @stack: cpu 95% ^_start;**;main
// @stack: cpu 33%-62% main;by_gcc;by_clang;clang_inlined$
// @stack: cpu 33%-62% main;by_gcc;by_clang;by_gcc_again;gcc_inlined$
#include <stdio.h>

#define INLINE static inline __attribute__((always_inline))

unsigned long by_gcc(unsigned long x), by_clang(unsigned long x), by_gcc_again(unsigned long x);

#if defined FIRST
unsigned long by_gcc(unsigned long x)
{
    return by_clang(x) + 1;
}
#elif defined SECOND
INLINE unsigned long clang_inlined(unsigned long x)
{
    for (long i = 0; i < 3000000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

unsigned long by_clang(unsigned long x)
{
    return by_gcc_again(clang_inlined(x)) + 1;
}
#else
INLINE unsigned long gcc_inlined(unsigned long x)
{
    for (long i = 0; i < 3000000; i++)
        x = (x ^ x >> 9) * 2654435761u + 1;
    return x;
}

unsigned long by_gcc_again(unsigned long x)
{
    return gcc_inlined(x) + 1;
}

int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++)
        x = by_gcc(x);
    printf("%lu\n", x);
}
#endif
