// A function with a frame of varying size calls itself through a pointer, and then waits. The only
// direct call of it on the stack is the outer one, and taking that would skip two frames.
// @build: cc -O0 -g -o prog "$SRC"
// @stack: off-cpu 0%-0% main;visit;*poll*
// @stack: off-cpu 50% visit;**;[sleeping]$
#include <alloca.h>
#include <poll.h>
#include <stddef.h>

static void relay(void (*callback)(int))
{
    callback(0);
}

static void visit(int is_outer)
{
    *(volatile char *)alloca(100 + is_outer) = 0;
    if (is_outer)
        relay(visit);
    else
        poll(NULL, 0, 100);
}

int main(void)
{
    visit(1);
}
