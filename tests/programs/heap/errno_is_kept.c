// errno is as the allocator left it: at the start, in new threads, and when the buffer is full.
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 600000 0% check
#include "site.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>

// The compiler assumes things of errno around the functions that it knows.
#define ERRNO (*(volatile int *)&errno)
#define LEAVES(code, call) (ERRNO = EDOM, (call), REQUIRE(ERRNO == (code)))

static volatile size_t too_much = SIZE_MAX / 2;

SITE void *check(void *unused)
{
    for (int i = 0; i < 100000; i++) {
        LEAVES(EDOM, held = malloc(100));
        LEAVES(EDOM, held = realloc(held, 200));
        LEAVES(EDOM, free(held));
        LEAVES(EDOM, free(held = calloc(1, 100)));
    }
    return NULL;
}

int main(void)
{
    REQUIRE(ERRNO == 0);
    LEAVES(ENOMEM, held = malloc(too_much));
    held = malloc(100);
    LEAVES(ENOMEM, REQUIRE(!realloc(held, too_much)));
    LEAVES(EDOM, held = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    LEAVES(EINVAL, munmap((char *)held + 1, 1));
    LEAVES(EINVAL, mremap(held, 1, 0, 0));
    LEAVES(EDOM, munmap(held, 1));
    check(NULL);
    run_thread(check, NULL);
}
