// The program aborts: everything up to its last allocation is kept, and so is its status.
// @status: 134
// @total: alloc-count 2000 0% main;parse
// @total: live-bytes 12800 0% main;parse
// @total: live-bytes 999 0% main;give_up;describe
// @total: peak-bytes 1048576 0% main;read_input
// @total: live-bytes 0 0% main;read_input
#include <stdio.h>
#include <stdlib.h>

#define SITE __attribute__((noipa)) static

static void *volatile input, *volatile held;

SITE void read_input(void)
{
    input = malloc(1 << 20);
}
SITE void parse(int keep)
{
    held = malloc(128);
    if (!keep)
        free(held);
}
SITE void describe(void)
{
    held = malloc(999);
}

SITE void give_up(int failed)
{
    describe();
    if (failed)
        abort();
}

int main(void)
{
    puts("starting");
    fflush(stdout);
    read_input();
    for (int i = 0; i < 2000; i++)
        parse(i % 20 == 0);
    free(input);
    give_up(1);
    puts("not reached");
}
