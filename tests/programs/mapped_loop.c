// Runs a loop in anonymous memory, which a perf map file names generated_loop.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
#ifdef __aarch64__
    // 1: subs x0, x0, #1; b.ne 1b; ret
    static const unsigned loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
    // 1: dec %rdi; jnz 1b; ret
    static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#endif
    void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, (char *)code + sizeof loop);
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx generated_loop\n", (unsigned long)code, sizeof loop);
    fclose(map);
    ((void (*)(long))code)(400000000);
    puts(path);
    return 0;
}
