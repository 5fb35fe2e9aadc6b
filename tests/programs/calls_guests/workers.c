// Four threads each call step 300,000 times from `often` and 1,000 from `seldom`, and allocate
// 10 blocks of 100 bytes by way of a tail call.
#include "../calls/traced.h"

static void *volatile held;

TRACED void often(void)
{
    for (int i = 0; i < 300000; i++)
        step(i);
}

TRACED void seldom(void)
{
    for (int i = 0; i < 1000; i++)
        step(i);
}

JUMPING void *by_jump(size_t size)
{
    return malloc(size * 100);
}

TRACED void keep(void)
{
    for (int i = 0; i < 10; i++)
        held = by_jump(1);
}

TRACED void *work(void *unused)
{
    often();
    seldom();
    keep();
    return NULL;
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}
