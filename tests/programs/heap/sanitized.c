// AddressSanitizer has an allocator of its own, and wants to be the first library.
// @build: cc -O2 -g -fsanitize=address -o prog "$SRC"
// @run: env ASAN_OPTIONS=detect_leaks=0 ./prog
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 20 0% ^_start;**;main;allocate$
// @total: live-bytes 1000 0% main;allocate$
#include "site.h"

#include <sanitizer/asan_interface.h>

SITE void allocate(void)
{
    free(held = calloc(1, 500));
    held = malloc(100);
    REQUIRE(__asan_address_is_poisoned((char *)held + 100));
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        allocate();
}
