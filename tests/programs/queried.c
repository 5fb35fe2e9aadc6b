// Prints its pid and the address of crunch, then by turns computes for 10 ms and waits for 30. For
// each line "KEPT DROPPED" of input, it keeps that many new blocks of 100 bytes, frees that many of
// those it had from the start, and prints "done". Exits with 7 at the end of the input.
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "busy.h"

enum { FIRST_BLOCKS = 50 };
static void *volatile first[FIRST_BLOCKS], *volatile later;

OUT_OF_LINE static void prepare(void)
{
    for (int i = 0; i < FIRST_BLOCKS; i++)
        first[i] = malloc(100);
}

OUT_OF_LINE static void keep(void)
{
    later = malloc(100);
}

OUT_OF_LINE static void crunch(void)
{
    BUSY(10);
}

OUT_OF_LINE static int nap(void)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 30) > 0;
}

int main(void)
{
    prepare();
    dprintf(STDOUT_FILENO, "%d %p\n", getpid(), (void *)crunch);
    for (int kept, dropped, next = 0;; crunch()) {
        char line[32];
        if (!nap())
            continue;
        if (!fgets(line, sizeof line, stdin) || sscanf(line, "%d %d", &kept, &dropped) != 2)
            return 7;
        while (kept--)
            keep();
        while (dropped--)
            free(first[next++]);
        dprintf(STDOUT_FILENO, "done\n");
    }
}
