// Every form of new counts once, though libstdc++ builds it on malloc; every delete frees.
// @build: c++ -std=c++17 -O2 -g -o prog "$SRC"
// @total: alloc-count 100 0% main;plain
// @total: alloc-bytes 4000 0% main;plain
// @total: live-bytes 400 0% main;plain
// @total: alloc-count 100 0% main;array
// @total: live-bytes 2000 0% main;array
// @total: alloc-count 100 0% main;no_throw
// @total: live-bytes 400 0% main;no_throw
// @total: alloc-count 100 0% main;aligned
// @total: live-bytes 2560 0% main;aligned
// @total: alloc-count 100 0% main;aligned_array
// @total: live-bytes 7680 0% main;aligned_array
// @total: alloc-count 0 0% main;placement
#include <cstdint>
#include <cstdio>
#include <new>

#define SITE __attribute__((noipa)) static

struct Small {
    char bytes[40];
};
struct alignas(256) Wide {
    char bytes[256];
};

static Small *volatile small;
static Wide *volatile wide;

SITE void plain(bool drop)
{
    small = new Small;
    if (drop)
        delete small;
}
SITE void array(bool drop)
{
    small = new Small[5];
    if (drop)
        delete[] small;
}
SITE void no_throw(bool drop)
{
    small = new (std::nothrow) Small;
    if (drop)
        delete small;
}
SITE void aligned(bool drop)
{
    wide = new Wide;
    if (drop)
        delete wide;
}
SITE void aligned_array(bool drop)
{
    wide = new Wide[3];
    if (drop)
        delete[] wide;
}
SITE void placement(void *room)
{
    small = new (room) Small;
}

int main()
{
    Small room;
    int misaligned = 0;
    for (int i = 0; i < 100; i++) {
        bool drop = i % 10;
        plain(drop);
        array(drop);
        no_throw(drop);
        aligned(drop);
        aligned_array(drop);
        misaligned += reinterpret_cast<uintptr_t>(wide) % 256 != 0;
        placement(&room);
    }
    try {
        volatile size_t huge = SIZE_MAX / 4;
        small = static_cast<Small *>(operator new(huge));
    } catch (const std::bad_alloc &) {
        std::printf("bad_alloc, %d misaligned\n", misaligned);
    }
}
