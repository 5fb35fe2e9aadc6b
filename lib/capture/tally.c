#include "capture/tally.h"

#include "base/common.h"

Tally tally_since(Tally now, const Tally *earlier)
{
    now.elapsed -= earlier->elapsed;
    now.samples -= earlier->samples;
    now.lost -= earlier->lost;
    now.truncated -= earlier->truncated;
    now.throttled -= earlier->throttled;
    now.calls -= earlier->calls;
    now.lost_switches -= earlier->lost_switches;
    now.lost_changes -= earlier->lost_changes;
    now.syscalls -= earlier->syscalls;
    now.lost_syscalls -= earlier->lost_syscalls;
    // These are zero until the end, and where they cannot be read.
    now.user_time -= SMALLER(now.user_time, earlier->user_time);
    now.system_time -= SMALLER(now.system_time, earlier->system_time);
    return now;
}
