// Static musl, with a second thread. musl may lack unwind tables, so nothing is claimed above it.
// @needs: musl-gcc
// @build: musl-gcc -O2 -g -static -pthread -o prog "$SRC"
// @stack: cpu 50%-80% main;in_main;spin;work$
// @stack: cpu 20%-45% worker;in_thread;spin;work$
// @stack: cpu 0%-0% main;**;worker
#include <pthread.h>

#include "work.h"

OUT_OF_LINE static void spin(long ms)
{
    work(ms);
}

OUT_OF_LINE static void in_main(void)
{
    spin(300);
    STAY_ON_STACK();
}

OUT_OF_LINE static void in_thread(void)
{
    spin(150);
    STAY_ON_STACK();
}

static void *worker(void *unused)
{
    in_thread();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, worker, NULL))
        return 1;
    in_main();
    return pthread_join(thread, NULL);
}
