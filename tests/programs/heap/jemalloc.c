// Linked against jemalloc (libjemalloc-dev), which must go on serving the requests.
// @build: cc -O2 -g -pthread -o prog "$SRC" -ljemalloc
// @total: alloc-count 1000 0% main;by_malloc
// @total: live-bytes 10000 0% main;by_malloc
// @total: alloc-count 1000 0% main;by_calloc
// @total: live-bytes 30000 0% main;by_calloc
// @total: alloc-count 1000 0% main;by_aligned_alloc
// @total: live-bytes 64000 0% main;by_aligned_alloc
// @total: alloc-count 2000 0% main;by_realloc
// @total: live-bytes 500000 0% main;by_realloc
#include <jemalloc/jemalloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SITE __attribute__((noipa)) static

static void *volatile blocks[4];

SITE void by_malloc(void)
{
    blocks[0] = malloc(100);
}
SITE void by_calloc(void)
{
    blocks[1] = calloc(3, 100);
}
SITE void by_aligned_alloc(void)
{
    blocks[2] = aligned_alloc(64, 640);
}
SITE void by_realloc(void)
{
    blocks[3] = malloc(10);
    blocks[3] = realloc(blocks[3], 5000);
}

static uint64_t served(void)
{
    uint64_t bytes = 0;
    size_t size = sizeof bytes;
    mallctl("thread.allocated", &bytes, &size, NULL, 0);
    return bytes;
}

int main(void)
{
    uint64_t before = served();
    for (int i = 1; i <= 1000; i++) {
        by_malloc();
        by_calloc();
        by_aligned_alloc();
        by_realloc();
        for (int b = 0; b < 4 && i % 10; b++)
            free(blocks[b]);
    }
    puts(served() - before >= 6050000 ? "served by jemalloc" : "served by another allocator");
    printf("%zu usable\n", malloc_usable_size(blocks[0]));
}
