// The program of the manual's examples: it computes, allocates, leaks, faults, waits and opens a
// file. With an argument, it goes on until it is killed.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "busy.h"

enum { BLOCK_SIZE = 1 << 20 };

static char *volatile block;

OUT_OF_LINE static void parse(const char *path)
{
    close(open(path, O_RDONLY));
    for (int i = 0; i < 10; i++) {
        block = malloc(64);
        free(block);
    }
    block = malloc(BLOCK_SIZE);
    if (block)
        memset(block, 1, BLOCK_SIZE);
    BUSY(20);
    usleep(10000);
    STAY_ON_STACK();
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 3; round++)
        parse(argv[0]);
    while (argc > 1) {
        free(block);
        parse(argv[0]);
    }
    return 0;
}
