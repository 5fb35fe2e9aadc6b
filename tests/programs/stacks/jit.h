// A page of generated code, and the map that names it.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

#ifdef __aarch64__
static const unsigned loop_code[] = {
    0xa9be7bfd, 0x910003fd, // stp x29, x30, [sp, #-32]!; mov x29, sp
    0xd2a001e1,             // mov x1, #0xf0000
    0xf1000421, 0x54ffffe1, // 1: subs x1, x1, #1; b.ne 1b
    0xa8c27bfd, 0xd65f03c0, // ldp x29, x30, [sp], #32; ret
};
#else
static const unsigned char loop_code[] = {
    0x55, 0x48, 0x89, 0xe5,       // push %rbp; mov %rsp, %rbp
    0xb9, 0x40, 0x42, 0x0f, 0x00, // mov $1000000, %ecx
    0xff, 0xc9, 0x75, 0xfc,       // 1: dec %ecx; jnz 1b
    0xc9, 0xc3,                   // leave; ret
};
#endif

INLINE char *generate(void)
{
    int access = PROT_READ | PROT_WRITE | PROT_EXEC;
    char *code = mmap(NULL, 4096, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop_code, sizeof loop_code);
    __builtin___clear_cache(code, code + sizeof loop_code);
    return code;
}

INLINE void execute(char *code, long ms)
{
    FOR_MS(ms)
    {
        ((void (*)(void))code)();
    }
}

INLINE FILE *open_map(void)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map)
        exit(1);
    return map;
}

INLINE void announce(FILE *map, char *code, const char *name)
{
    fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof loop_code, name);
    fflush(map);
}
