// arm64's signed return addresses, by each key, amid code that has no tables at all.
// @machine: aarch64
// @variant: a FLAGS=-mbranch-protection=standard
// @variant: leaves FLAGS=-mbranch-protection=pac-ret+leaf
// @variant: b FLAGS=-mbranch-protection=pac-ret+b-key
// @variant: frameless FLAGS="-mbranch-protection=standard -fomit-frame-pointer"
// @variant: bare FLAGS="-mbranch-protection=standard -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables"
// @build: cc -O2 -g $FLAGS -o prog "$SRC"
// @stack: cpu 40%-60% ^_start;**;main;outer;large;leaf
// @stack: cpu 40%-60% ^_start;**;main;outer;growing;leaf
#include <string.h>

#include "work.h"

OUT_OF_LINE static void leaf(void)
{
    for (volatile int turn = 0; turn < 300000; turn++)
        ;
}

OUT_OF_LINE static void large(void)
{
    char room[5000];
    __asm__ volatile("" : : "r"(memset(room, 1, sizeof room)) : "memory");
    leaf();
    STAY_ON_STACK();
}

OUT_OF_LINE static void growing(int size)
{
    char room[size];
    __asm__ volatile("" : : "r"(room) : "memory");
    leaf();
    STAY_ON_STACK();
}

OUT_OF_LINE static void outer(void)
{
    FOR_MS(400)
    {
        large();
    }
    FOR_MS(400)
    {
        growing(100);
    }
}

int main(void)
{
    outer();
    return 0;
}
