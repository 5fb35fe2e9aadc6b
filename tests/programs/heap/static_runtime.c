// The static runtime, linked as the manual says.
// @variant: static FLAGS=-static
// @variant: static-pie FLAGS=-static-pie
// @variant: dynamic FLAGS=
// @variant: no-pie FLAGS="-fno-pie -no-pie"
// @variant: jemalloc FLAGS=-DJEMALLOC LAST="-l:libjemalloc_pic.a -lm"
// @variant: static-jemalloc FLAGS="-DJEMALLOC -static" LAST="-l:libjemalloc.a -lm"
// @build: cc -O2 -g -pthread $FLAGS -o prog "$SRC" -L"$RUNTIME" @"$RUNTIME/libdprof.wrap" $LAST
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 4 0% ^_start;**;main;allocate
// @total: live-bytes 1128 0% ^_start;**;main;allocate
// @total: live-bytes 1128 0% start_thread;allocate
// @total: live-bytes 1128 0% main;in_child;allocate
// @total: alloc-bytes 0 0% ^[mmap];**;je_*
// @total: alloc-bytes 0 0% ^[mmap];**;allocate
// @total: live-bytes 8192 0% main;map$
#include "site.h"

#include <errno.h>
#include <sys/mman.h>

SITE void *allocate(void *unused)
{
    free(held = malloc(500));
    held = calloc(1, 200);
    held = realloc(held, 1000);
    return held = aligned_alloc(64, 128);
}

SITE void in_child(void)
{
    allocate(NULL);
    _exit(0);
}

SITE void map(void)
{
    held = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mmap(NULL, 0, PROT_READ, MAP_PRIVATE, -1, 0) == MAP_FAILED && errno);
#ifdef JEMALLOC // beside it, mappings are left out
    held = malloc(8192);
#endif
}

int main(void)
{
    allocate(NULL);
    run_thread(allocate, NULL);
    pid_t pid = fork();
    if (!pid)
        in_child();
    await_child(pid);
    map();
}
