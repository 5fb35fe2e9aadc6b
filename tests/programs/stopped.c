// Spins on one line for a quarter second of CPU time, under the frames that its argument chooses,
// and then raises SIGVTALRM there.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define OUT_OF_LINE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static volatile int after_call; // keeps a call from becoming a jump
static int *volatile nowhere;

INLINED void spin(void)
{
    // At an inlined function's first instruction, gdb shows the stack as it was before the call.
#ifdef __aarch64__
    __asm__ volatile("nop; 1: b 1b");
#else
    __asm__ volatile("nop; 1: pause; jmp 1b");
#endif
}

OUT_OF_LINE static void leaf(void)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 250000}, NULL);
    spin();
}

INLINED void inner(void)
{
    leaf();
    after_call++;
}

INLINED void outer(void)
{
    inner();
    after_call++;
}

OUT_OF_LINE static void recurse(int depth)
{
    volatile char varying[depth + 1];
    varying[depth] = 0;
    if (depth)
        recurse(depth - 1);
    else
        outer();
    after_call += varying[depth];
}

static int compare(const void *left, const void *right)
{
    recurse(1);
    return *(const int *)left - *(const int *)right;
}

OUT_OF_LINE static void sort(void)
{
    int numbers[20] = {0};
    qsort(numbers, 20, sizeof *numbers, compare);
    after_call++;
}

static void handle(int number)
{
    sort();
    after_call++;
}

INLINED void fault(void)
{
    *nowhere = 1;
}

OUT_OF_LINE static void interrupted(void)
{
    signal(SIGSEGV, handle);
    fault();
    after_call++;
}

static void *in_thread(void *alarm)
{
    pthread_sigmask(SIG_UNBLOCK, alarm, NULL);
    sort();
    return NULL;
}

OUT_OF_LINE static void run_thread(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGVTALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, &alarm);
    pthread_join(thread, NULL);
}

static void leave(int number)
{
    _exit(0);
}

int main(int count, char **arguments)
{
    signal(SIGVTALRM, leave);
    if (strcmp(arguments[1], "calls") == 0)
        recurse(5);
    else if (strcmp(arguments[1], "callback") == 0)
        sort();
    else if (strcmp(arguments[1], "signal") == 0)
        interrupted();
    else
        run_thread();
    return 1;
}
