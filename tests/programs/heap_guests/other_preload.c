// Another wrapper of malloc, preloaded behind the runtime, still gets each call.
// @build: cc -O2 -g -shared -fPIC -DWRAPPER -o wrapper.so "$SRC"
// @build: cc -O2 -g -o prog "$SRC"
// @total: alloc-count 20 0% main;allocate
// @total: live-bytes 7770 0% main;allocate
#include "../heap/site.h"

#include <dlfcn.h>

#ifdef WRAPPER

int calls_seen;

void *malloc(size_t size)
{
    static void *(*next)(size_t);
    if (!next)
        next = dlsym(RTLD_NEXT, "malloc");
    calls_seen += size == 777;
    return held = next(size);
}

#else

SITE void allocate(void)
{
    free(held = malloc(777));
    held = malloc(777);
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        allocate();
    int *calls_seen = dlsym(RTLD_DEFAULT, "calls_seen");
    printf("%d calls, %s\n", calls_seen ? *calls_seen : 0,
           dlsym(RTLD_DEFAULT, "mallctl") ? "jemalloc" : "libc");
}

#endif
