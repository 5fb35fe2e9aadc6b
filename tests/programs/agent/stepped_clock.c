// A library to preload. While there is a file named "step", the wall clock is STEP seconds ahead.
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME && syscall(SYS_faccessat, AT_FDCWD, "step", F_OK) == 0)
        time->tv_sec += STEP;
    return result;
}
