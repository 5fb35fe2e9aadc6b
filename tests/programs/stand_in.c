// The program of the manual's examples: it computes, allocates, leaks, faults, waits and opens a
// file. With an argument, it goes on until it is killed, and writes a byte for each round.
#include <dprof.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "busy.h"

// So large that sampling misses no block.
enum { BLOCK_SIZE = 16 << 20, USED_SIZE = 1 << 20 };

static char *volatile block;

OUT_OF_LINE static void parse(const char *path)
{
    close(open(path, O_RDONLY));
    close(open("missing", O_RDONLY));
    for (int i = 0; i < 10; i++) {
        block = malloc(BLOCK_SIZE);
        free(block);
    }
    block = malloc(BLOCK_SIZE);
    if (block)
        memset(block, 1, USED_SIZE);
    BUSY(20);
    usleep(10000);
    STAY_ON_STACK();
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // or Yama may forbid attaching
    parse(argv[0]);
    dprof_snapshot("loaded");
    parse(argv[0]);
    dprof_snapshot("done");
    dprof_region_begin("last round");
    parse(argv[0]);
    dprof_region_end("last round");
    while (argc > 1 && write(STDOUT_FILENO, ".", 1) == 1) {
        char *earlier = block; // freed late, so that one block is always live
        parse(argv[0]);
        free(earlier);
    }
    return 0;
}
