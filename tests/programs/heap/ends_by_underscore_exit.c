// The program ends by _exit with a thread still parked: no handler runs, and nothing is lost.
// @status: 7
// @total: alloc-count 300 0% main;load
// @total: live-bytes 75000 0% main;load
// @total: live-bytes 7000 0% parked;remember
// @total: live-bytes 4321 0% main;last_words
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static

static void *volatile blocks[300], *volatile held;
static sem_t ready;

SITE void load(int i)
{
    blocks[i] = malloc(500);
}
SITE void remember(void)
{
    held = malloc(1000);
}
SITE void last_words(void)
{
    held = malloc(4321);
}

SITE void *parked(void *unused)
{
    for (int i = 0; i < 7; i++)
        remember();
    sem_post(&ready);
    pause();
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&ready, 0, 0);
    pthread_create(&thread, NULL, parked, NULL);
    sem_wait(&ready);
    for (int i = 0; i < 300; i++)
        load(i);
    for (int i = 0; i < 300; i += 2)
        free(blocks[i]);
    last_words();
    _exit(7);
}
