// Sleeps for the first argument's milliseconds in one function, and the second's in another.
#include <stdlib.h>
#include <unistd.h>

#include "busy.h"

static volatile int counter;

OUT_OF_LINE static void first_nap(int ms)
{
    counter += ms ? usleep(ms * 1000) : 1;
}

OUT_OF_LINE static void second_nap(int ms)
{
    counter += ms ? usleep(ms * 1000) : 2;
}

int main(int argc, char **argv)
{
    first_nap(atoi(argv[1]));
    second_nap(atoi(argv[2]));
    return 0;
}
