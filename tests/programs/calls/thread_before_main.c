// A library starts a thread in its constructor, as OpenBLAS does.
// @build: cc -O2 -g -pthread -shared -fPIC -DLIBRARY -o libpool.so "$SRC"
// @build: cc -O2 -g -o prog "$SRC" -L. -Wl,--no-as-needed,-lpool,-rpath,'$ORIGIN'
// @total: calls 1 0% ^main;step$
#include "traced.h"

#ifdef LIBRARY

static void *wait_for_work(void *unused)
{
    pause();
    return NULL;
}

__attribute__((constructor)) static void start_pool(void)
{
    pthread_create(&(pthread_t){0}, NULL, wait_for_work, NULL);
}

#else

int main(void)
{
    printf("%ld\n", step(1));
}

#endif
