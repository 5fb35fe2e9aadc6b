// The program is rebuilt in place after recording, with other names at the same addresses.
// @build: cc -O2 -g -Wl,--build-id -o prog "$SRC"
// @after: cc -O2 -g -Wl,--build-id -Dload=new_load -Dstore=new_store -Dcopy=new_copy -o next "$SRC"
// @after: cat next >prog && rm next
// @stack: cpu 95% ^_start;**;main
// @stack: cpu 55%-85% main;load;copy;stir$
// @stack: cpu 15%-35% main;store;copy;stir$
// @stack: cpu 0%-0% new_*
#include <stdio.h>

static inline __attribute__((always_inline)) unsigned long stir(unsigned long x, long rounds)
{
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

__attribute__((noipa)) static unsigned long copy(unsigned long x, long rounds)
{
    return stir(x, rounds) * 3;
}

__attribute__((noipa)) static unsigned long load(unsigned long x)
{
    return copy(x, 4500000) + 1;
}
__attribute__((noipa)) static unsigned long store(unsigned long x)
{
    return copy(x, 1500000) + 2;
}

int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++)
        x = store(load(x));
    printf("%lu\n", x);
}
