// Prints its pid, then for each line of input spends that many milliseconds and prints "done".
// Exits with 7 at the end of the input.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "busy.h"

OUT_OF_LINE static void serve(long ms)
{
    BUSY(ms);
}

int main(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        serve(atol(line));
        dprintf(STDOUT_FILENO, "done\n");
    }
    return 7;
}
