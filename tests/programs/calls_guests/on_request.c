// Prints its pid. For each number in its input, it makes that many calls and prints "done"; -1
// pauses the recording, -2 resumes it and 0 takes a snapshot. Exits with 7 at the end of the input.
#include "../calls/traced.h"

#include <dprof.h>

TRACED void serve(long calls)
{
    if (calls == -1)
        dprof_stop();
    if (calls == -2)
        dprof_start();
    if (calls == 0)
        dprof_snapshot(NULL);
    while (calls-- > 0)
        step(calls);
}

int main(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (long calls; scanf("%ld", &calls) == 1; dprintf(STDOUT_FILENO, "done\n"))
        serve(calls);
    return 7;
}
