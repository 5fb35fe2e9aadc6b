// Spends argv[1] milliseconds in step, inlined in a function that -DWORK names. Builds that differ
// only in that name have the same layout, so the wrong one would give plausible names.
#include <stdlib.h>

#include "busy.h"

static inline __attribute__((always_inline)) void step(long ms)
{
    BUSY(ms); // hot
}

OUT_OF_LINE static void WORK(long ms)
{
    step(ms);
}

int main(int argc, char **argv)
{
    WORK(atol(argv[1]));
    STAY_ON_STACK();
    return 0;
}
