// With -fipa-ra, a caller keeps values in the scratch registers that the program's own allocator
// leaves alone.
// @build: cc -O2 -g -fno-builtin -o prog "$SRC"
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 1000 0% main;work$
// @total: live-bytes 0 0% main;work$
#include <stddef.h>
#include <string.h>

static _Alignas(16) char pool[1 << 24];
static size_t used;
static volatile long freed;
void *volatile kept;

__attribute__((noinline)) void *malloc(size_t size)
{
    char *block = pool + used;
    used += (size + 15) & ~15ul;
    return block;
}

__attribute__((noinline)) void free(void *block)
{
    freed += block != NULL;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    void *larger = malloc(size);
    return block ? memmove(larger, block, size) : larger;
}

__attribute__((noipa)) double work(long a, long b, long c, long d, long e, long f, double x)
{
    for (long i = 0; i < 1000; i++) {
        kept = malloc(100);
        free(kept);
        a += b * i;
        b ^= c + i;
        c += d;
        d += e * 3;
        e += f;
        f += a & 7;
        x += 1.5;
    }
    return (double)((a ^ b ^ c ^ d ^ e ^ f) % 1000) + x;
}

int main(void)
{
    return work(1, 2, 3, 4, 5, 6, 1) != 2424;
}
