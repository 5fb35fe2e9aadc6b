// The program dies of SIGSEGV: the calls before it are kept, those still open included.
// @build: cc -O2 -g -fno-optimize-sibling-calls -o prog "$SRC"
// @status: 139
// @total: calls 501 0% main;handle$
// @total: calls 501 0% main;handle;decode$
// @total: calls 501 0% main;handle;store$
#include <stdio.h>

#define TRACED __attribute__((noipa))

TRACED long decode(long request)
{
    return request * 7 % 1009 + 1;
}
TRACED void store(long *slot, long value)
{
    *slot = value * 3 % 1013;
}
TRACED void handle(long request, long *slot)
{
    store(slot, decode(request) + request);
}

int main(void)
{
    long slot;
    for (long request = 0; request < 500; request++)
        handle(request, &slot);
    printf("%ld\n", slot);
    fflush(stdout);
    handle(500, NULL);
    puts("not reached");
}
