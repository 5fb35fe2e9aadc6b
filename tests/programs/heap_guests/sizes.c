// Each of many threads allocates about four sampling intervals at each site, in a fixed rhythm. A
// bias in a thread's first gap, or towards one beat, would add up.
#include "../heap/site.h"

enum { INTERVAL = 4096, THREADS = 250 };

#define ALLOCATOR(name, size)      \
    SITE void name(void)           \
    {                              \
        free(held = malloc(size)); \
    }
ALLOCATOR(first, 512)
ALLOCATOR(small, 16)
ALLOCATOR(middling, 512)
ALLOCATOR(below, INTERVAL - 1)
ALLOCATOR(above, INTERVAL + 1)
ALLOCATOR(large, 4 * INTERVAL)

SITE void *work(void *unused)
{
    first();
    for (int beat = 0; beat < 1024; beat++) {
        small();
        if (beat % 32 == 0)
            middling();
        if (beat % 256 == 0) {
            below();
            above();
        }
    }
    large();
    return NULL;
}

int main(void)
{
    for (int i = 0; i < THREADS; i++)
        run_thread(work, NULL);
}
