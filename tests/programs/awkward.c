// Spends its time in the place that its argument names, each of them hard to unwind from.
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "busy.h"

#define REPEAT(call)                                       \
    for (long end = thread_ms() + 250; thread_ms() < end;) \
        for (int turn = 0; turn < 10000; turn++)           \
    call

static volatile long result;

OUT_OF_LINE static void handler(int signal)
{
    BUSY(250);
}

OUT_OF_LINE static void in_signal(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    STAY_ON_STACK();
}

OUT_OF_LINE static void in_plt(void)
{
    REPEAT(result = labs(turn)); // needs -fno-builtin
}

OUT_OF_LINE static void in_vdso(void)
{
    REPEAT(result = time(NULL));
}

OUT_OF_LINE static void in_kernel(void)
{
    static char buffer[4096];
    int zero = open("/dev/zero", O_RDONLY);
    REPEAT(result = read(zero, buffer, sizeof buffer));
}

OUT_OF_LINE static void leaf(void)
{
    volatile char room[64];
    for (int turn = 0; turn < 1000; turn++)
        room[turn % 64] = 1;
    result = room[0];
}

OUT_OF_LINE static void in_leaf(void)
{
    REPEAT(leaf());
}

// Each level takes a kilobyte of stack.
OUT_OF_LINE static void descend(int levels)
{
    volatile char room[1000] = {0};
    if (levels > 1)
        descend(levels - 1);
    else
        in_leaf();
    result = room[0];
}

OUT_OF_LINE static void touch(volatile char *page)
{
    *page = 1;
}

// Each touch is one fault. The pauses let the recorder keep up with a sample for each.
OUT_OF_LINE static void in_faults(size_t count, size_t burst)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < count; i++) {
        if (i % burst == 0)
            usleep(5000);
        touch(memory);
        madvise(memory, page, MADV_DONTNEED);
    }
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "signal") == 0)
        in_signal();
    else if (strcmp(argv[1], "plt") == 0)
        in_plt();
    else if (strcmp(argv[1], "vdso") == 0)
        in_vdso();
    else if (strcmp(argv[1], "kernel") == 0)
        in_kernel();
    else if (strcmp(argv[1], "deep") == 0)
        descend(atoi(argv[2]));
    else
        in_faults((size_t)atol(argv[2]), (size_t)atol(argv[3]));
    return 0;
}
