// Threads trade blocks as fast as they can, so addresses are reused at once. One lost free, or one
// taken out of order, would leave a block live.
// @record: --heap=1
// @record: --heap=2
// @record: --heap=4K
// @total: alloc-count 400000 10% trade;make
// @total: live-bytes 0 0% trade
#include "site.h"

enum { THREADS = 4, SLOTS = 4096, ROUNDS = 100000 };

static void *slots[SLOTS];

SITE void *make(unsigned random)
{
    return malloc(64 + random % 400);
}

SITE void *trade(void *start)
{
    unsigned seed = (unsigned)(size_t)start;
    for (int i = 0; i < ROUNDS; i++) {
        void **slot = &slots[rand_r(&seed) % SLOTS];
        void *old = __atomic_exchange_n(slot, make(rand_r(&seed)), __ATOMIC_ACQ_REL);
        free(held = i % 4 ? old : realloc(old, 900));
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, trade, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
}
