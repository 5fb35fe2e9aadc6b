// Two units that call each other, by each compiler, level, linker and version of DWARF.
// @needs: gcc clang ld.gold ld.lld
// @variant: gcc-O0 A='gcc -O0' B='gcc -O0 -gdwarf-4' LINK=gcc
// @variant: gcc-O1-gold A='gcc -O1' B='gcc -Og' LINK='gcc -fuse-ld=gold'
// @variant: gcc-O3-lld A='gcc -O3 -gdwarf-4' B='gcc -Os' LINK='gcc -fuse-ld=lld -no-pie'
// @variant: gcc-lto-gold A='gcc -O3 -flto' B='gcc -O2 -flto' LINK='gcc -g -flto -fuse-ld=gold'
// @variant: gcc-lto-dwarf4 A='gcc -O2 -flto -gdwarf-4' B="$A" LINK="$A -static-pie"
// @variant: clang-O0-lld A='clang -O0' B='clang -O0 -gdwarf-4' LINK='clang -fuse-ld=lld'
// @variant: clang-O1 A='clang -O1 -gdwarf-4' B='clang -Os' LINK='clang -no-pie'
// @variant: clang-O3-gold A='clang -O3' B='clang -O2' LINK='clang -fuse-ld=gold -static'
// @variant: clang-lto A='clang -O2 -flto' B="$A" LINK="$A -fuse-ld=lld"
// @variant: clang-thin-lto A='clang -O3 -flto=thin' B="$A" LINK="$A -fuse-ld=lld"
// @variant: mixed A='gcc -O0 -gdwarf-4' B='clang -O3 -gdwarf-5' LINK='gcc -fuse-ld=lld'
// @variant: mixed-lto A='clang -O2 -gdwarf-4' B='gcc -O2 -flto' LINK='gcc -g -flto'
// @variant: collected A='gcc -O2 -ffunction-sections' B='clang -O2 -ffunction-sections' LINK='gcc -fuse-ld=gold -Wl,--gc-sections'
// @variant: no-header A='gcc -O2' B='clang -O2' LINK='gcc -Wl,--no-eh-frame-hdr'
// @variant: no-header-lld A='gcc -O2' B='clang -O2' LINK='gcc -fuse-ld=lld -Wl,--no-eh-frame-hdr'
// @build: $A -g -c -o first.o "$SRC" && $B -g -DSECOND -c -o second.o "$SRC"
// @build: $LINK -o prog first.o second.o
// @stack: cpu 92% ^_start;**;main;across
// @stack: cpu 20%-45% main;across;wrapper;work
// @stack: cpu 50%-78% main;across;wrapper;back;work
// @stack: cpu 0%-0% unused
#include "work.h"

void across(void (*callback)(void));

#ifdef SECOND
INLINE void wrapper(void (*callback)(void))
{
    work(60);
    callback();
}

void unused(void)
{
    work(1);
}

OUT_OF_LINE void across(void (*callback)(void))
{
    wrapper(callback);
    STAY_ON_STACK();
}
#else
OUT_OF_LINE static void back(void)
{
    work(120);
}

int main(void)
{
    across(back);
    return 0;
}
#endif
