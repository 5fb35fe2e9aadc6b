// tcmalloc's own entry points, however they are bound. Each block counts once.
// @variant: lazy FLAGS=-Wl,-z,lazy
// @variant: now FLAGS=-Wl,-z,now
// @variant: no-plt FLAGS=-fno-plt
// @variant: no-pie FLAGS="-fno-pie -no-pie"
// @build: cc -O2 -g $FLAGS -o prog "$SRC" -ltcmalloc_minimal
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 40 0% main;by_malloc
// @total: live-bytes 1000 0% main;by_malloc
// @total: alloc-bytes 56000 0% main;by_realloc
// @total: live-bytes 50000 0% main;by_realloc
// @total: alloc-count 30 0% main;aligned
// @total: live-bytes 3000 0% main;aligned
// @total: alloc-count 30 0% main;by_new
// @total: live-bytes 4000 0% main;by_new
// @total: alloc-count 0 0% ^[mmap]
#include "site.h"

#include <gperftools/tcmalloc.h>

SITE void by_malloc(void)
{
    tc_free(tc_malloc(100));
    tc_free_sized(held = malloc(100), 100);
    free(tc_malloc(100));
    held = tc_malloc(100);
}

SITE void by_realloc(void)
{
    held = tc_realloc(tc_calloc(3, 200), 5000);
}

SITE void aligned(void)
{
    void *block;
    tc_free(tc_memalign(256, 300));
    tc_free(tc_valloc(300));
    REQUIRE(tc_posix_memalign(&block, 64, 300) == 0);
}

// The header declares these for C++ alone.
void *tc_new(size_t), *tc_newarray(size_t), tc_delete(void *), tc_deletearray(void *);

SITE void by_new(void)
{
    tc_delete(tc_new(400));
    tc_deletearray(tc_newarray(400));
    held = tc_new(400);
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
        by_malloc();
        by_realloc();
        aligned();
        by_new();
    }
}
