// Prints its pid, and then obeys lines of input, printing "done" after each:
//   a MS, b MS   spends that long in first() or second()
//   k N          allocates N blocks and keeps them
//   c N          calls tiny() N times
//   s            takes a snapshot
//   x            crashes
// Exits with 7 at the end of the input.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "busy.h"
#include "dprof.h"

static void *volatile kept;
static volatile long counter;

OUT_OF_LINE static void first(long ms)
{
    BUSY(ms);
    counter += 1;
}

OUT_OF_LINE static void second(long ms)
{
    BUSY(ms);
    counter += 2;
}

OUT_OF_LINE static void keep(long count)
{
    while (count--)
        kept = malloc(100);
}

OUT_OF_LINE static void tiny(void)
{
    counter += 3;
}

int main(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        long amount = atol(line + 1);
        if (*line == 'a')
            first(amount);
        if (*line == 'b')
            second(amount);
        if (*line == 'k')
            keep(amount);
        while (*line == 'c' && amount--)
            tiny();
        if (*line == 's')
            dprof_snapshot("own");
        if (*line == 'x')
            raise(SIGSEGV);
        dprintf(STDOUT_FILENO, "done\n");
    }
    return 7;
}
