// A server that works in short bursts, and shares one CPU with its client. Its reply wakes the
// client, which often takes the CPU from it and keeps it for much longer than a burst. Nearly all
// of the server's own CPU time goes to `work`.
#include <sched.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PHASE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

enum { BURST_NS = 100000, REQUESTS = 2000 };

static long long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

PHASE void work(long long duration)
{
    for (long long end = now_ns() + duration; now_ns() < end;)
        for (volatile int i = 0; i < 500; i++)
            continue;
}

static void run_client(int requests, int replies)
{
    for (char byte = 0; write(requests, &byte, 1) == 1 && read(replies, &byte, 1) == 1;)
        work(3 * BURST_NS);
    _exit(0);
}

int main(void)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    int requests[2], replies[2];
    if (sched_setaffinity(0, sizeof one, &one) || pipe(requests) || pipe(replies))
        return 1;
    if (!fork()) {
        close(replies[1]);
        run_client(requests[1], replies[0]);
    }
    if (nice(5) == -1)
        return 1;
    char byte;
    for (int i = 0; i < REQUESTS && read(requests[0], &byte, 1) == 1; i++) {
        work(BURST_NS);
        if (write(replies[1], &byte, 1) != 1)
            return 1;
    }
    close(replies[1]);
    wait(NULL);
}
