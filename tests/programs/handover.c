// The thread "early" works and then waits. The thread "late" waits, takes a snapshot, fills 64 MiB
// and works twice as long.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "busy.h"
#include "dprof.h"

enum { LEG_MS = 200, LOAD = 64 << 20 };

static sem_t baton, finish;
static void *volatile load;

OUT_OF_LINE static void first_leg(void)
{
    BUSY(LEG_MS);
}

OUT_OF_LINE static void second_leg(void)
{
    load = memset(malloc(LOAD), 1, LOAD);
    BUSY(2 * LEG_MS);
}

static void *early(void *unused)
{
    pthread_setname_np(pthread_self(), "early");
    first_leg();
    sem_post(&baton);
    sem_wait(&finish);
    return NULL;
}

static void *late(void *unused)
{
    pthread_setname_np(pthread_self(), "late");
    sem_wait(&baton);
    dprof_snapshot("<b>handover");
    second_leg();
    sem_post(&finish);
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    sem_init(&baton, 0, 0);
    sem_init(&finish, 0, 0);
    pthread_create(&threads[0], NULL, early, NULL);
    pthread_create(&threads[1], NULL, late, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
