// Functions whose machine code has the shapes that annotate must handle. Each takes 100 ms, but
// for two_loops, which takes 300.
#include <stdlib.h>
#include <string.h>

#include "busy.h"

#ifdef __aarch64__
#define MODERN_CODE ".arch armv8.4-a+sve; b 1f; ldaddal x0, x0, [x1]; ptrue p0.b; retaa; 1:"
#else
#define MODERN_CODE "jmp 1f; kmovd %k0, %eax; vptestnmb %ymm17, %ymm17, %k1; rdpkru; 1:"
#endif

OUT_OF_LINE static void two_loops(void)
{
    BUSY(225); // the longer loop
    // a line without code
    BUSY(75); // the shorter loop
}

__attribute__((always_inline)) static inline void only_inlined(void)
{
    BUSY(50); // the inlined loop
}

OUT_OF_LINE static void first_host(void)
{
    only_inlined(); // the inlined call
}

OUT_OF_LINE static void second_host(void)
{
    srand(1);
    only_inlined();
}

__attribute__((cold)) OUT_OF_LINE static void complain(void)
{
    STAY_ON_STACK();
}

OUT_OF_LINE static void split(int fails)
{
    if (fails) {
        complain(); // the cold call
        abort();
    }
    BUSY(100);
}

OUT_OF_LINE static void search_memory(void)
{
    static char zeros[1 << 16];
    char *volatile start = zeros;
    for (long end = thread_ms() + 100; thread_ms() < end;)
        for (int turn = 0; turn < 200; turn++)
            if (memchr(start, 1, sizeof zeros))
                return;
}

// The jump passes over instructions that capstone 4 lacks, so any CPU can run this.
OUT_OF_LINE static void modern(void)
{
    __asm__ volatile(MODERN_CODE);
    BUSY(100);
}

int main(void)
{
    two_loops();
    first_host();
    second_host();
    split(0);
    search_memory();
    modern();
    return 0;
}
