// A jitdump in which a function moves, and another takes its place.
// @stack: cpu 25%-40% main;before;execute;mover$
// @stack: cpu 25%-40% main;moved;execute;mover$
// @stack: cpu 25%-40% main;replaced;execute;successor$
// @stack: cpu 0%-0% before;**;successor
// @stack: cpu 0%-0% replaced;**;mover
#include <stdint.h>

#include "jit.h"

enum { LOAD, MOVE };

#define PHASE(name)                          \
    OUT_OF_LINE static void name(char *code) \
    {                                        \
        execute(code, 80);                   \
    }

PHASE(before)
PHASE(moved)
PHASE(replaced)

static void put_header(FILE *dump, uint32_t kind, uint32_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    fwrite((uint32_t[]){kind, 24 + size}, 4, 2, dump);
    fwrite(&(uint64_t){now.tv_sec * 1000000000ul + now.tv_nsec}, 8, 1, dump);
    fwrite((uint32_t[]){getpid(), getpid()}, 4, 2, dump);
}

static void put_load(FILE *dump, char *code, const char *name)
{
    put_header(dump, LOAD, 32 + strlen(name) + 1 + sizeof loop_code);
    fwrite((uint64_t[]){(uint64_t)code, (uint64_t)code, sizeof loop_code, 0}, 8, 4, dump);
    fwrite(name, 1, strlen(name) + 1, dump);
    fwrite(loop_code, 1, sizeof loop_code, dump);
    fflush(dump);
}

static void put_move(FILE *dump, uint64_t from, uint64_t to)
{
    put_header(dump, MOVE, 40);
    fwrite((uint64_t[]){to, from, to, sizeof loop_code, 0}, 8, 5, dump);
    fflush(dump);
}

static FILE *open_dump(void)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    FILE *dump = fopen(path, "w+");
    fwrite((uint32_t[10]){0x4a695444, 1, 40, 62, 0, getpid()}, 4, 10, dump);
    fflush(dump);
    // This mapping is how a profiler learns of the file.
    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
    return dump;
}

int main(void)
{
    FILE *dump = open_dump();
    char *first = generate(), *second = generate();
    put_load(dump, first, "mover");
    before(first);
    put_move(dump, (uint64_t)first, (uint64_t)second);
    moved(second);
    put_load(dump, first, "successor");
    replaced(first);
    return 0;
}
