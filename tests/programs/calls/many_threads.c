// A thousand threads, all alive at once.
// @record: --calls
// @record: --count-only
// @total: calls 1000 0% work$
// @total: calls 100000 0% work;step$
#include "traced.h"

enum { THREADS = 1000 };
static pthread_barrier_t all_begun;

TRACED void *work(void *unused)
{
    pthread_barrier_wait(&all_begun);
    for (int i = 0; i < 100; i++)
        step(i);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&all_begun, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(!pthread_create(&threads[i], &small, work, NULL));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
