// A blocked thread's frame pointer is not known, and its stack is whole all the same: in frames of
// fixed and varying size that are littered with old return addresses, after a tail call, behind a
// pointer, and far beyond a sample's copy. Each of the five waits takes 100 ms.
// @needs: gcc clang
// @variant: O0 CC=gcc FLAGS=-O0
// @variant: gcc CC=gcc FLAGS='-O2 -fno-omit-frame-pointer'
// @variant: clang CC=clang FLAGS='-O2 -fno-omit-frame-pointer'
// @variant: static CC=gcc FLAGS='-O2 -static'
// @build: $CC $FLAGS -g -o prog "$SRC"
// @stack: off-cpu 10%-30% ^_start;**;main;fixed;**;[sleeping]$
// @stack: off-cpu 10%-30% ^_start;**;main;varying;**;[sleeping]$
// @stack: off-cpu 10%-30% ^_start;**;main;**;tail_called;**;[sleeping]$
// @stack: off-cpu 10%-30% ^_start;**;main;by_pointer;**;[sleeping]$
// @stack: off-cpu 10%-30% ^_start;**;main;descend;descend;**;bottom;**;[sleeping]$
// @stack: off-cpu 0%-0% litter;**;[sleeping]$
// @stack: off-cpu 0%-0% varying;varying
// @stack: off-cpu 0%-0% ^[truncated];**;[sleeping]$
#include <alloca.h>
#include <poll.h>
#include <stddef.h>

#define PHASE __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define WAIT() KEEP(poll(NULL, 0, 100))

static volatile int size = 900;

PHASE void litter(int depth)
{
    void (*volatile again)(int) = litter;
    if (depth % 2)
        again(depth - 1);
    else if (depth)
        litter(depth - 1);
    KEEP(depth);
}

PHASE void fixed(void)
{
    char untouched[700];
    KEEP(untouched);
    WAIT();
}

PHASE void varying(void)
{
    void (*volatile indirect)(int) = litter;
    indirect(60);
    KEEP(alloca(size));
    WAIT();
}

PHASE void tail_called(void)
{
    KEEP(alloca(size));
    WAIT();
}

PHASE void tail_caller(void)
{
    size++;
    tail_called();
}

PHASE void by_pointer(void)
{
    char untouched[200];
    KEEP(untouched);
    WAIT();
}

PHASE void bottom(void)
{
    WAIT();
}

PHASE void descend(int depth)
{
    char room[4000];
    KEEP(room);
    if (depth)
        descend(depth - 1);
    else
        bottom();
    KEEP(room);
}

int main(void)
{
    void (*volatile pointer)(void) = by_pointer;
    litter(60);
    fixed();
    varying();
    tail_caller();
    litter(60);
    pointer();
    descend(200);
    KEEP(pointer);
}
