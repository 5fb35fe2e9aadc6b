// Asynchronous cancellation unwinds from any instruction: of a hook, a stub or a thunk too.
// @total: calls 200 0% ^work;spin$
// @total: calls 200 0% clean_up$
#include "traced.h"

static volatile long spins, cleaned;

TRACED void clean_up(void *unused)
{
    cleaned++;
}

TRACED void spin(void)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;; spins++)
        step(spins);
}

TRACED void *work(void *unused)
{
    pthread_cleanup_push(clean_up, NULL);
    spin();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        spins = 0;
        pthread_create(&thread, NULL, work, NULL);
        while (spins < 10)
            usleep(20);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    printf("%ld\n", cleaned);
}
