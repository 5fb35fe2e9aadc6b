// A process to attach to. It takes the shape that its argument names and prints a line; then, for
// each line of input, every worker spends that many milliseconds in work(), and "done" is printed.
//   threads N   N idle threads, and one worker started after them
//   relay N     N workers, each of which keeps handing its place to a new thread
//   headless    one worker, and the first thread has ended
//   children N  N idle threads; a child from before works in old_child(), a new one in new_child()
//   deep        one worker, beneath more stack than a sample holds
//   heap N      N threads allocate all the time, and a line keeps that many blocks of 1000 bytes
//   closed      not dumpable
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

static pthread_attr_t small;
static sem_t finished;
static atomic_long order;

static void start(void *(*function)(void *))
{
    while (pthread_create(&(pthread_t){0}, &small, function, NULL) != 0)
        usleep(1000);
}

OUT_OF_LINE static void work(long ms)
{
    BUSY(ms);
}

OUT_OF_LINE static void old_child(long ms)
{
    BUSY(ms);
}

OUT_OF_LINE static void new_child(long ms)
{
    BUSY(ms);
}

OUT_OF_LINE static void descend(int depth, long ms)
{
    volatile char room[1024] = {0};
    if (depth)
        descend(depth - 1, ms);
    else
        work(ms);
    room[1] = room[0];
}

static long next_order(void)
{
    char line[32];
    dprintf(STDOUT_FILENO, "done\n");
    if (!fgets(line, sizeof line, stdin))
        exit(0);
    return atol(line);
}

static void *idle(void *unused)
{
    for (;;)
        pause();
}

OUT_OF_LINE static void *serve(void *unused)
{
    for (;;)
        work(next_order());
}

static void *relay(void *unused)
{
    if (!order) {
        start(relay);
        return NULL;
    }
    work(order);
    sem_post(&finished);
    return idle(NULL);
}

static void *churn(void *unused)
{
    for (;; usleep(50)) {
        void *volatile block = malloc(100000);
        free(block);
    }
}

OUT_OF_LINE static void keep_blocks(long count)
{
    static void *volatile kept;
    while (count--)
        kept = malloc(1000);
    (void)kept;
}

static void run_relay(int count)
{
    for (int i = 0; i < count; i++)
        start(relay);
    order = next_order();
    for (int i = 0; i < count; i++)
        sem_wait(&finished);
}

static void run_children(void)
{
    int orders[2];
    long ms;
    if (pipe(orders) != 0)
        exit(1);
    if (!fork()) {
        if (read(orders[0], &ms, sizeof ms) > 0)
            old_child(ms);
        _exit(0);
    }
    ms = next_order();
    if (!fork()) {
        new_child(ms);
        _exit(write(orders[1], &ms, sizeof ms) < 0);
    }
    work(ms);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    const char *shape = argc > 1 ? argv[1] : "";
    int count = argc > 2 ? atoi(argv[2]) : 0;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
    sem_init(&finished, 0, 0);
    if (strcmp(shape, "threads") == 0) {
        for (int i = 0; i < count; i++)
            start(idle);
        start(serve);
        idle(NULL);
    } else if (strcmp(shape, "headless") == 0) {
        start(serve);
        pthread_exit(NULL);
    } else if (strcmp(shape, "relay") == 0) {
        run_relay(count);
    } else if (strcmp(shape, "children") == 0) {
        for (int i = 0; i < count; i++)
            start(idle);
        run_children();
    } else if (strcmp(shape, "deep") == 0) {
        for (;;)
            descend(200, next_order());
    } else if (strcmp(shape, "heap") == 0) {
        for (int i = 0; i < count; i++)
            start(churn);
        for (;;)
            keep_blocks(next_order());
    } else if (strcmp(shape, "closed") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
    }
    serve(NULL);
    STAY_ON_STACK();
}
