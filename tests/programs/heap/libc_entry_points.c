// Each libc entry point counts once, at the size asked for; a refused request counts nothing.
// @total: alloc-count 10 0% main;by_calloc
// @total: live-bytes 21000 0% main;by_calloc
// @total: live-bytes 10000 0% main;by_posix_memalign
// @total: live-bytes 5120 0% main;by_aligned_alloc
// @total: live-bytes 3000 0% main;by_memalign
// @total: live-bytes 50000 0% main;by_valloc
// @total: alloc-count 10 0% main;by_reallocarray
// @total: live-bytes 990 0% main;by_reallocarray
// @total: alloc-count 10 0% main;by_strdup
// @total: live-bytes 120 0% main;by_strdup
// @total: alloc-count 0 0% main;refused
// @total: alloc-bytes 0 0% main;refused
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SITE __attribute__((noipa)) static

static void *volatile held;
static int faults;

static void keep(void *block, size_t alignment)
{
    held = block;
    faults += !held || (uintptr_t)held % alignment;
}

SITE void by_calloc(void)
{
    keep(calloc(7, 300), 16);
}
SITE void by_posix_memalign(void **out)
{
    keep(posix_memalign(out, 256, 1000) ? NULL : *out, 256);
}
SITE void by_aligned_alloc(void)
{
    keep(aligned_alloc(128, 512), 128);
}
SITE void by_memalign(void)
{
    keep(memalign(64, 300), 64);
}
SITE void by_valloc(void)
{
    keep(valloc(5000), 4096);
}
SITE void by_reallocarray(void)
{
    keep(reallocarray(NULL, 9, 11), 16);
}
SITE void by_strdup(const char *text)
{
    keep(strdup(text), 1);
}

SITE void refused(size_t huge, void **out)
{
    faults += (held = malloc(huge)) || errno != ENOMEM;
    faults += (held = calloc(huge, 8)) || errno != ENOMEM;
    faults += posix_memalign(out, 24, 100) != EINVAL;
}

int main(void)
{
    void *out;
    for (int i = 0; i < 10; i++) {
        by_calloc();
        by_posix_memalign(&out);
        by_aligned_alloc();
        by_memalign();
        by_valloc();
        by_reallocarray();
        by_strdup("hello world");
        refused(SIZE_MAX / 2, &out);
    }
    printf("%d faults\n", faults);
}
