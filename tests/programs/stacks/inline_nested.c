// Three levels of inlining: in one function, two inlined routes reach one inlined loop, 3 to 1.
// @stack: cpu 95% ^_start;**;main;work
// @stack: cpu 55%-85% main;work;outer;middle;spin$
// @stack: cpu 15%-35% main;work;shortcut;spin$
#include <stdio.h>

#define INLINE static inline __attribute__((always_inline))

INLINE unsigned long spin(unsigned long x, long rounds)
{
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

INLINE unsigned long middle(unsigned long x)
{
    return spin(x, 4500000) * 3;
}
INLINE unsigned long outer(unsigned long x)
{
    return middle(x + 1) ^ 5;
}
INLINE unsigned long shortcut(unsigned long x)
{
    return spin(x, 1500000) * 7;
}

__attribute__((noipa)) static unsigned long work(unsigned long x)
{
    return shortcut(outer(x));
}

int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++)
        x = work(x);
    printf("%lu\n", x);
}
