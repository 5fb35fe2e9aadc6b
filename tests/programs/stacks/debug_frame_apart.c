// The only unwind table is .debug_frame, and only the separate debug file has it.
// @needs: gcc clang objcopy readelf
// @variant: gcc CC=gcc PACK=none
// @variant: clang-zlib CC=clang PACK=zlib
// @build: $CC -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables -o prog "$SRC"
// @build: objcopy --only-keep-debug --compress-debug-sections=$PACK prog prog.debug
// @build: objcopy --strip-all --add-gnu-debuglink=prog.debug prog
// @build: ! readelf -S prog | grep debug_frame
// @stack: cpu 92% ^_start;**;main;outer;inner;work
#include "work.h"

// Its frame's size is in no prologue.
OUT_OF_LINE static void inner(int size)
{
    volatile char room[size];
    room[0] = 1;
    work(150 * room[0]);
}

OUT_OF_LINE static void outer(void)
{
    volatile char room[3000] = {100};
    inner(room[0]);
    STAY_ON_STACK();
}

int main(void)
{
    outer();
    return 0;
}
