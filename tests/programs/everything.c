// Two threads that compute, sleep, allocate, free and fail a system call, a little more each round.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "busy.h"

enum { ROUNDS = 12 };

OUT_OF_LINE static void *keep(size_t size)
{
    void *volatile block = malloc(size);
    return block;
}

static void *work(void *unused)
{
    void *blocks[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        blocks[round] = keep(1000 * (size_t)(round + 1));
        free(keep(100));
        if (round % 2)
            free(blocks[round - 1]);
        BUSY(round + 1);
        usleep(8000);
        close(-1);
    }
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    return pthread_join(thread, NULL);
}
