// An allocator in the program itself, whose functions call each other. Each block counts once.
// @total: alloc-count 20 0% main;by_malloc$
// @total: live-bytes 1000 0% main;by_malloc$
// @total: alloc-count 10 0% main;by_calloc$
// @total: alloc-bytes 33000 0% main;by_realloc$
// @total: live-bytes 30000 0% main;by_realloc$
// @total: alloc-count 10 0% main;by_library;*strdup$
// @build: cc -O2 -g -fno-builtin -o prog "$SRC"
#include "../heap/site.h"

#include <string.h>

static char arena[1 << 22] __attribute__((aligned(16)));
static size_t used, freed;

__attribute__((noipa)) void *malloc(size_t size)
{
    char *block = arena + used + 16;
    used += 16 + (size + 15) / 16 * 16;
    ((size_t *)block)[-1] = size;
    return block;
}

__attribute__((noipa)) void free(void *block)
{
    freed += block != NULL;
}

__attribute__((noipa)) void *calloc(size_t count, size_t size)
{
    return memset(malloc(count * size), 0, count * size);
}

__attribute__((noipa)) void *realloc(void *old, size_t size)
{
    size_t old_size = old ? ((size_t *)old)[-1] : 0;
    void *block = memcpy(malloc(size), old, old_size < size ? old_size : size);
    free(old);
    return block;
}

SITE void by_malloc(void)
{
    free(malloc(100));
    held = malloc(100);
}

SITE void by_calloc(void)
{
    held = calloc(10, 20);
}

SITE void by_realloc(void)
{
    held = realloc(malloc(300), 3000);
}

SITE void by_library(void)
{
    held = strdup("a text that is so long that even a sampled recording is sure to take its copy");
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
        by_malloc();
        by_calloc();
        by_realloc();
        by_library();
    }
    printf("%zu\n", freed);
}
