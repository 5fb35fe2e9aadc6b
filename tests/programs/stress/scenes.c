// Hard things to record. Each scene runs `unit` a known number of times, which allocates once and
// makes one system call. It prints that number and a checksum, and ends with status 7.
//
//     scenes threads|processes|signals|busy|starved|steered COUNT
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../busy.h"

enum { STATUS = 7, UNITS_IN_A_THREAD = 20, AT_ONCE = 16, SMALL_STACK = 256 << 10 };

#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static atomic_ulong units, checksum;

OUT_OF_LINE static unsigned long unit(unsigned long value)
{
    unsigned long *volatile block = malloc(64);
    MUST(block);
    *block = value;
    errno = EDOM;
    for (int i = 0; i < 2000; i++)
        *block = *block * 6364136223846793005u + 1;
    value = *block;
    free(block);
    syscall(SYS_getpgid, 0);
    MUST(errno == EDOM);
    return value;
}

static void run_units(long count)
{
    for (long i = 0; i < count; i++)
        checksum += unit(i);
    units += count;
}

static pthread_barrier_t everyone;

static void *meet_and_work(void *unused)
{
    run_units(UNITS_IN_A_THREAD / 2);
    pthread_barrier_wait(&everyone);
    run_units(UNITS_IN_A_THREAD / 2);
    return NULL;
}

static void start_thread(pthread_t *thread, void *run(void *), void *argument)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    MUST(!(errno = pthread_create(thread, &small, run, argument)));
}

static void threads(long count)
{
    pthread_t *all = calloc(count, sizeof *all);
    pthread_barrier_init(&everyone, NULL, count);
    for (long i = 0; i < count; i++)
        start_thread(&all[i], meet_and_work, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(all[i], NULL);
}

// Every other child runs this program again.
static void processes(long count)
{
    for (long i = 0; i < count + AT_ONCE; i++) {
        int status;
        if (i >= AT_ONCE) {
            MUST(wait(&status) > 0 && WIFEXITED(status));
            checksum += WEXITSTATUS(status);
            units++;
        }
        pid_t child = i < count ? fork() : 1;
        MUST(child >= 0);
        if (!child && i % 2)
            execl("/proc/self/exe", "scenes", "child", "0", NULL);
        if (!child)
            _exit(unit(i) % 100);
    }
}

static atomic_long received;

OUT_OF_LINE static void on_signal(int number, siginfo_t *info, void *context)
{
    if (number == SIGALRM)
        return;
    checksum += info->si_value.sival_int;
    received++;
}

// Real-time signals queue, so each must arrive exactly once.
static void *send_signals(void *count)
{
    for (int i = 0; i < (long)count; i++) {
        while (i - received > 64)
            sched_yield();
        MUST(sigqueue(getpid(), SIGRTMIN, (union sigval){i}) == 0);
    }
    return NULL;
}

static void *work_in_storm(void *count)
{
    run_units((long)count);
    return NULL;
}

static void signals(long count)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGRTMIN, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_t sender, worker;
    start_thread(&sender, send_signals, (void *)count);
    start_thread(&worker, work_in_storm, (void *)(count / 2));
    run_units(count / 2);
    pthread_join(worker, NULL);
    pthread_join(sender, NULL);
    while (received < count)
        sched_yield();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void busy(long count)
{
    pthread_t other;
    start_thread(&other, work_in_storm, (void *)(count / 2));
    run_units(count / 2);
    pthread_join(other, NULL);
}

OUT_OF_LINE static void *ask_too_much(void *unused)
{
    volatile size_t huge = (size_t)1 << 46;
    for (int i = 0; i < 100; i++) {
        errno = 0;
        MUST(!malloc(huge) && errno == ENOMEM);
        MUST(!calloc(huge, huge));
        MUST(mmap(NULL, huge, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    }
    return NULL;
}

static void *starve(void *count)
{
    run_units((long)count);
    return ask_too_much(NULL);
}

// With no address space left, a new thread cannot even map its ring.
static void starved(long count)
{
    static _Alignas(4096) char stack[SMALL_STACK];
    mallopt(M_ARENA_MAX, 1);
    run_units(count / 2);
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){0, before.rlim_max}) == 0);
    pthread_t other;
    pthread_attr_t ready_made;
    pthread_attr_init(&ready_made);
    pthread_attr_setstack(&ready_made, stack, sizeof stack);
    MUST(!(errno = pthread_create(&other, &ready_made, starve, (void *)(count / 2))));
    ask_too_much(NULL);
    pthread_join(other, NULL);
    setrlimit(RLIMIT_AS, &before);
}

// Says that it is ready, and then does a round of threads, processes and units for each line.
static void steered(long count)
{
    for (char line; write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &line, 1) == 1;) {
        threads(50);
        processes(count / 100);
        busy(count);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long);
    } scenes[] = {{"threads", threads}, {"processes", processes}, {"signals", signals},
                  {"busy", busy},       {"starved", starved},     {"steered", steered}};
    if (strcmp(argv[1], "child") == 0)
        return unit(1) % 100;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run(atol(argv[2]));
    printf("%lu %lx\n", units, checksum);
    return STATUS;
}
