// A coroutine spins deep in a recursion on the main thread, but climbs out and descends again, from
// another caller, on a second thread. The frames lie at the same addresses each time.
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

#define STEP __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

enum { STACK_SIZE = 1 << 20, DEPTH = 200, TURNS = 6, ROUNDS = 30000000 };

static ucontext_t coroutine, host;

STEP void left_leaf(void)
{
    for (volatile int i = 0; i < ROUNDS; i++)
        continue;
}

STEP void right_leaf(void)
{
    for (volatile int i = 0; i < ROUNDS; i++)
        continue;
}

STEP int descend(int depth, void (*leaf)(void))
{
    volatile char room[1024] = {0};
    if (depth)
        return descend(depth - 1, leaf) + room[0];
    swapcontext(&coroutine, &host);
    leaf();
    swapcontext(&coroutine, &host);
    return 0;
}

STEP void left(void)
{
    descend(DEPTH, left_leaf);
}

STEP void right(void)
{
    descend(DEPTH, right_leaf);
}

static void wander(void)
{
    for (;;) {
        left();
        right();
    }
}

static void *resume(void *unused)
{
    swapcontext(&host, &coroutine);
    return NULL;
}

int main(void)
{
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&coroutine, wander, 0);
    for (int turn = 0; turn < TURNS; turn++) {
        pthread_t other;
        pthread_create(&other, NULL, resume, NULL);
        pthread_join(other, NULL);
        resume(NULL);
    }
}
