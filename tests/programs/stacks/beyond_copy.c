// Frames far beyond the copy of the stack. Frame pointers lead on, but not past a function without
// one, whose caller they would leave out.
// @needs: gcc clang
// @variant: gcc CC=gcc
// @variant: clang CC=clang
// @build: $CC -O2 -g -fomit-frame-pointer -DFRAMELESS -c -o frameless.o "$SRC"
// @build: $CC -O2 -g -fno-omit-frame-pointer -o prog "$SRC" frameless.o
// @stack: cpu 35%-60% main;direct;large;large;large;large;leaf;work
// @stack: cpu 35%-60% frameless;large;large;large;large;leaf;work
// @stack: cpu 0%-0% main;frameless
// @stack: cpu 0%-0% main;large
// @stack: cpu 0%-0% indirect;large
// @stack: cpu 0%-0% large;large;large;large;large
#include "work.h"

void frameless(void (*next)(int));

#ifdef FRAMELESS
void frameless(void (*next)(int))
{
    next(4);
    STAY_ON_STACK();
}
#else
OUT_OF_LINE static void leaf(void)
{
    work(120);
}

OUT_OF_LINE static void large(int depth)
{
    char room[40000];
    for (int i = 0; i < 40000; i += 1000)
        room[i] = 1;
    if (depth > 1)
        large(depth - 1);
    else
        leaf();
    __asm__ volatile("" : : "r"(room) : "memory");
}

OUT_OF_LINE static void direct(void)
{
    large(4);
    STAY_ON_STACK();
}

OUT_OF_LINE static void indirect(void)
{
    frameless(large);
    STAY_ON_STACK();
}

int main(void)
{
    direct();
    indirect();
    return 0;
}
#endif
