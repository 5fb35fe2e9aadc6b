/* Regions of every form, in the C that all dialects share. In C++, also across an exception and
 * from a constructor to a destructor. */
#include <dprof.h>

#define CALLED __attribute__((noinline))

static volatile long total;

CALLED void step(void)
{
    total += 1001;
}

CALLED void nested(void)
{
    char name[] = "inner";
    int i;
    dprof_region_begin("outer");
    for (i = 0; i < 3; i++) {
        dprof_region_begin(name);
        name[0] = 'X';
        step();
        dprof_region_end("never begun");
        name[0] = 'i';
        dprof_region_end(name);
    }
    dprof_region_end("outer");
    step();
}

CALLED int scoped(int leaves_early)
{
    DPROF_REGION("scope");
    DPROF_REGION("second");
    if (leaves_early)
        return 1;
    step();
    return 0;
}

CALLED void overlapping(void)
{
    dprof_region_begin("early");
    dprof_region_begin("late");
    dprof_region_end("early");
    dprof_region_begin("within");
    dprof_region_end("within");
    dprof_region_end("late");
}

#ifdef __cplusplus

struct Timer {
    CALLED Timer()
    {
        dprof_region_begin("timer");
    }
    CALLED ~Timer()
    {
        dprof_region_end("timer");
    }
};

CALLED void fail()
{
    DPROF_REGION("failing");
    throw 1;
}

CALLED void in_cxx()
{
    try {
        Timer timer;
        step();
        fail();
    } catch (int) {
        DPROF_REGION("caught");
    }
    {
        Timer timer;
        DPROF_REGION("timed");
    }
    step();
}

#endif

int main(void)
{
    nested();
    total += scoped(0) + scoped(1);
    overlapping();
#ifdef __cplusplus
    in_cxx();
#endif
    dprof_region_begin("unfinished");
    printf("%ld\n", total);
    return 0;
}
