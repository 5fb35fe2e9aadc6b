// Anonymous mappings count in whole pages of 4 KiB, under a root of their own, and never by chance.
// @record: --heap=1
// @record: --heap
// @total: live-bytes 8192 0% ^[mmap];_start;**;main;rounded;map$
// @total: alloc-bytes 40960 0% main;in_part
// @total: live-bytes 24576 0% main;in_part
// @total: live-bytes 16384 0% main;overlaid
// @total: live-bytes 8192 0% main;overlay
// @total: alloc-bytes 8192 0% main;before_growth
// @total: live-bytes 0 0% main;before_growth
// @total: live-bytes 4096000 0% ^[mmap];**;main;grow$
// @total: live-bytes 4096 0% main;shrink$
// @total: live-bytes 0 0% main;replaced
// @total: live-bytes 8192 0% main;move_onto$
// @total: live-bytes 12288 0% main;left_mapped
// @total: live-bytes 12288 0% main;move_contents$
// @total: live-bytes 12288 0% main;survivor
// @total: live-count 1 0% main;survivor
// @total: alloc-count 0 0% main;failures
// @total: alloc-count 0 0% main;of_file
// @total: alloc-count 0 0% main;reserve
// @total: alloc-count 0 0% ^[mmap];**;main;large_block
#include "site.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { PAGE = 4096, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

SITE char *map(void *at, size_t size)
{
    char *start = mmap(at, size, PROT_READ | PROT_WRITE, ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    REQUIRE(start != MAP_FAILED);
    return start;
}

#define MAPPER(name, pages)           \
    SITE char *name(char *at)         \
    {                                 \
        return map(at, (pages)*PAGE); \
    }
MAPPER(overlaid, 8)
MAPPER(overlay, 2)
MAPPER(before_growth, 2)
MAPPER(replaced, 2)
MAPPER(survivor, 3)
MAPPER(left_mapped, 3)

SITE void rounded(void)
{
    map(NULL, PAGE + 1);
}

SITE void in_part(void)
{
    char *start = map(NULL, 10 * PAGE);
    munmap(start, PAGE);
    munmap(start + 4 * PAGE, PAGE + 1);
    munmap(start + 9 * PAGE, PAGE);
}

SITE void grow(char *start)
{
    REQUIRE(mremap(start, 2 * PAGE, 1000 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
}

SITE void shrink(char *start)
{
    REQUIRE(mremap(start, 5 * PAGE, PAGE, 0) == start);
}

SITE void move_onto(char *from, char *to)
{
    REQUIRE(mremap(from, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
}

SITE void move_contents(char *start)
{
    int flags = MREMAP_MAYMOVE | MREMAP_DONTUNMAP;
    REQUIRE(mremap(start, 3 * PAGE, 4 * PAGE, flags, NULL) == MAP_FAILED);
    REQUIRE(mremap(start, 3 * PAGE, 3 * PAGE, flags, NULL) != MAP_FAILED);
}

SITE void failures(char *start)
{
    REQUIRE(mmap(NULL, 1ul << 60, PROT_READ, ANONYMOUS, -1, 0) == MAP_FAILED);
    REQUIRE(mmap(start, PAGE, PROT_READ, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED);
    REQUIRE(mremap(start, 3 * PAGE, 1ul << 60, MREMAP_MAYMOVE) == MAP_FAILED);
    REQUIRE(mremap(start, PAGE, 2 * PAGE, 0) == MAP_FAILED);
    REQUIRE(munmap(start + 1, PAGE) != 0);
}

SITE void of_file(char *over, char *onto)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    REQUIRE(mmap(over, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == over);
    char *start = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    REQUIRE(mremap(start, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, onto) == onto);
}

SITE char *reserve(void)
{
    char *start = mmap(NULL, 1 << 30, PROT_NONE, ANONYMOUS, -1, 0);
    REQUIRE(start != MAP_FAILED);
    return start;
}

SITE void large_block(void)
{
    held = malloc(64 << 20);
}

int main(void)
{
    char *pages = overlaid(NULL);
    overlay(pages + PAGE);
    of_file(pages + 5 * PAGE, replaced(NULL));
    rounded();
    grow(before_growth(NULL));
    shrink(map(NULL, 5 * PAGE));
    move_onto(map(NULL, 2 * PAGE), replaced(NULL));
    failures(survivor(NULL));
    move_contents(left_mapped(NULL));
    move_contents(reserve());
    large_block();
    in_part();
}
