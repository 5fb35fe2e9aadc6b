// The loop of churn.c on two threads at once. Usage: churn_threads [PAIRS_OF_EACH]
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIVE = 4096 };

static long pairs;

static void *churn(void *sum)
{
    void *volatile blocks[LIVE] = {0};
    unsigned long state = 1, bytes = 0;
    for (long i = 0; i < pairs; i++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        size_t size = 16 + (state >> 55);
        free(blocks[i % LIVE]);
        blocks[i % LIVE] = malloc(size);
        bytes += size;
    }
    *(unsigned long *)sum = bytes;
    return NULL;
}

int main(int argc, char **argv)
{
    pairs = argc > 1 ? atol(argv[1]) : 50000000;
    unsigned long sums[2];
    pthread_t other;
    pthread_create(&other, NULL, churn, &sums[1]);
    churn(&sums[0]);
    pthread_join(other, NULL);
    printf("%lu\n", sums[0] + sums[1]);
    return 0;
}
