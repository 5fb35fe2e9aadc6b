// jemalloc's own entry points and operators, however they are bound. Each block counts once.
// @variant: lazy FLAGS=-Wl,-z,lazy
// @variant: now FLAGS=-Wl,-z,now
// @variant: no-plt FLAGS=-fno-plt
// @variant: no-pie FLAGS="-fno-pie -no-pie"
// @build: c++ -std=c++17 -O2 -g $FLAGS -o prog "$SRC" -ljemalloc
// @record: --heap=1
// @record: --heap=2
// @total: alloc-count 30 0% main;by_mallocx$
// @total: live-bytes 10000 0% main;by_mallocx$
// @total: alloc-bytes 51000 0% main;by_rallocx$
// @total: live-bytes 50000 0% main;by_rallocx$
// @total: live-bytes 1020 0% main;by_xallocx$
// @total: live-bytes 100 0% main;too_tight$
// @total: alloc-count 20 0% main;by_pointer$
// @total: live-bytes 7000 0% main;by_pointer$
// @total: alloc-count 40 0% main;by_new
// @total: live-bytes 2560 0% main;by_new
// @total: alloc-count 0 0% ^[mmap]
#include "site.h"

#include <jemalloc/jemalloc.h>
#include <new>

struct Plain {
    char bytes[256];
};
struct alignas(128) Aligned {
    char bytes[128];
};

SITE void by_mallocx()
{
    dallocx(mallocx(1000, 0), 0);
    sdallocx(mallocx(1000, MALLOCX_ALIGN(256)), 1000, MALLOCX_ALIGN(256));
    held = mallocx(1000, MALLOCX_ZERO);
}

SITE void by_rallocx()
{
    held = rallocx(mallocx(100, 0), 5000, 0);
}

// Both sizes are of the class 112.
SITE void by_xallocx()
{
    REQUIRE(xallocx(mallocx(100, 0), 102, 0, 0) >= 102);
}

SITE void too_tight()
{
    REQUIRE(xallocx(mallocx(100, 0), 5000, 0, 0) < 5000);
}

static void *(*volatile allocate)(size_t, int) = mallocx;
static void (*volatile release)(void *, int) = dallocx;

SITE void by_pointer()
{
    release(allocate(700, 0), 0);
    held = allocate(700, 0);
}

SITE void by_new()
{
    delete static_cast<Plain *>(held = new Plain);
    delete[] static_cast<Plain *>(held = new (std::nothrow) Plain[3]);
    delete static_cast<Aligned *>(held = new Aligned);
    held = new Plain;
}

int main()
{
    for (int i = 0; i < 10; i++) {
        by_mallocx();
        by_rallocx();
        by_xallocx();
        by_pointer();
        by_new();
    }
    too_tight();
    try {
        held = operator new (size_t{1} << 62);
    } catch (const std::bad_alloc &) {
        puts("refused");
    }
}
