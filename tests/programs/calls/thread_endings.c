// Threads end by returning, by pthread_exit and by cancellation; their cleanups run and calls stay.
// @build: cc -O2 -g -pthread -fexceptions -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 6 0% worker$
// @total: calls 6000 0% worker;step$
// @total: calls 6 0% worker;finish$
// @total: calls 2 0% worker;finish;pthread_exit$
// @total: calls 6 0% clean_up$
// @total: calls 0 0% main;**;step$
// @total: calls 6 0% main;pthread_join$
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#define TRACED __attribute__((noipa))

enum ending { RETURNS, EXITS, IS_CANCELLED };
static sem_t waiting;
static long results[6];

TRACED long step(long value)
{
    return value * 7 % 1009 + 1;
}
TRACED void clean_up(void *result)
{
    *(long *)result = *(long *)result * 10 + 1;
}

TRACED void finish(long id)
{
    if (id % 3 == EXITS)
        pthread_exit((void *)100);
    if (id % 3 == IS_CANCELLED) {
        sem_post(&waiting);
        pause();
    }
}

TRACED void *worker(void *argument)
{
    long id = (long)argument;
    for (int i = 0; i < 1000; i++)
        results[id] = step(results[id] + id);
    pthread_cleanup_push(clean_up, &results[id]);
    finish(id);
    pthread_cleanup_pop(1);
    return argument;
}

int main(void)
{
    pthread_t threads[6];
    sem_init(&waiting, 0, 0);
    for (long id = 0; id < 6; id++)
        pthread_create(&threads[id], NULL, worker, (void *)id);
    sem_wait(&waiting);
    sem_wait(&waiting);
    for (int id = 0; id < 6; id++) {
        void *value;
        if (id % 3 == IS_CANCELLED)
            pthread_cancel(threads[id]);
        pthread_join(threads[id], &value);
        printf("%ld %ld\n", (long)value, results[id]);
    }
}
