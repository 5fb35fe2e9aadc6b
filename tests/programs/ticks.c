// ticks TICKS THREADS DEPTH: naps inside a region, and calls tick(i) TICKS times. Then it runs
// THREADS threads one after another, of which number n calls tick n times, and recurses DEPTH deep.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "busy.h"
#include "dprof.h"

OUT_OF_LINE static int tick(int i)
{
    return 2 * i;
}

OUT_OF_LINE static int nap(int ms, const char *why)
{
    nanosleep(&(struct timespec){0, ms * 1000000L}, NULL);
    return ms + 1;
}

OUT_OF_LINE static void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    STAY_ON_STACK();
}

static void *work(void *number)
{
    char name[16];
    snprintf(name, sizeof name, "worker%d", *(int *)number);
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < *(int *)number; i++)
        tick(i);
    return NULL;
}

int main(int argc, char **argv)
{
    dprof_region_begin("resting");
    nap(50, "<i>tired");
    dprof_region_end("resting");
    for (int i = 0, ticks = atoi(argv[1]); i < ticks; i++)
        tick(i);
    for (int n = 1; n <= atoi(argv[2]); n++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, &n);
        pthread_join(thread, NULL);
    }
    descend(atoi(argv[3]));
    return 0;
}
