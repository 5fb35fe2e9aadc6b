// A library for turnover.c. -DNAME gives its inner function a name, and -DFRAME a frame's size.
#include <stdlib.h>

__attribute__((noipa)) static void *NAME(size_t size, long turns)
{
    volatile char frame[FRAME];
    for (long turn = 0; turn < turns; turn++)
        frame[0] = 0;
    char *block = malloc(size);
    block[0] = frame[0];
    return block;
}

void *enter(size_t size, long turns)
{
    void *block = NAME(size, turns);
    __asm__ volatile("");
    return block;
}
