// Allocates in one overload, and after a while in another.
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noinline)) void grab(int size)
{
    kept = malloc(size);
}

__attribute__((noinline)) void grab(double size)
{
    kept = malloc((size_t)size);
}

int main()
{
    grab(1000000);
    usleep(50000);
    grab(2000000.0);
}
