// Two versions of one program, in milliseconds:
//
//                     first   with -DSECOND
//   main;steady        150     150
//   main;outer;grows   200     400
//   main;vanishes      100
//   main;appears               100
#include "busy.h"

#ifdef SECOND
enum { GROWING_MS = 400 };

// It comes first, so that the others move.
OUT_OF_LINE static void appears(void)
{
    BUSY(100);
}
#else
enum { GROWING_MS = 200 };
#endif

OUT_OF_LINE static void steady(void)
{
    BUSY(150);
}

OUT_OF_LINE static void grows(void)
{
    BUSY(GROWING_MS);
}

OUT_OF_LINE static void outer(void)
{
    grows();
    STAY_ON_STACK();
}

#ifndef SECOND
OUT_OF_LINE static void vanishes(void)
{
    BUSY(100);
}
#endif

int main(void)
{
    steady();
    outer();
#ifdef SECOND
    appears();
#else
    vanishes();
#endif
    return 0;
}
