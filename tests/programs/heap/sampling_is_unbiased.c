// At the default rate, 512 MiB weighs the same in small, middling or large blocks.
// A site draws about 1024 samples (deviation 3.2%), its kept half 512 (4.5%); the tolerances are
// over 4.5 deviations.
// @record: --heap
// @total: alloc-bytes 536870912 15% main;small
// @total: alloc-bytes 536870912 15% main;middling
// @total: alloc-bytes 536870912 15% main;large
// @total: alloc-count 1048576 15% main;small
// @total: alloc-count 2048 15% main;middling
// @total: alloc-count 128 15% main;large
// @total: live-bytes 0 0% main;small
// @total: live-bytes 268435456 21% main;middling
// @total: live-bytes 0 0% main;large
#include <stdio.h>
#include <stdlib.h>

#define SITE __attribute__((noipa)) static

static void *volatile held;

SITE void small(void)
{
    held = malloc(512);
    free(held);
}
SITE void middling(int keep)
{
    held = malloc(256 << 10);
    if (!keep)
        free(held);
}
SITE void large(void)
{
    held = malloc(4 << 20);
    free(held);
}

int main(void)
{
    for (int round = 0; round < 2048; round++) {
        for (int i = 0; i < 512; i++)
            small();
        middling(round % 2);
        if (round % 16 == 0)
            large();
    }
    puts("done");
}
