// Does what a careless tracer would disturb, and prints what went wrong.
#define _GNU_SOURCE
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void *spin(void *ms)
{
    for (double end = now_ms() + (long)ms; now_ms() < end;)
        continue;
    return NULL;
}

static void count(int signal)
{
    handled++;
}

static int wait_ms(int ms)
{
    static int set;
    set = set ? set : epoll_create1(0);
    return epoll_wait(set, &(struct epoll_event){0}, 1, ms);
}

static pid_t pester(int signal)
{
    pid_t parent = getpid(), child = fork();
    while (!child && usleep(10000) == 0 && getppid() == parent)
        kill(parent, signal);
    if (!child)
        _exit(0);
    return child;
}

// A timeout that began anew at each ignored signal would never end.
static void waits(void)
{
    pid_t child = pester(SIGWINCH);
    double start = now_ms();
    int result = wait_ms(200);
    printf("ignored: %d, early %d\n", result, now_ms() - start < 200);
    sigset_t none;
    sigemptyset(&none);
    result = sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 100000000});
    printf("timed out: %d\n", result < 0 && errno == EAGAIN);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);

    int failures = 0;
    for (double end = now_ms() + 300; now_ms() < end;)
        failures += wait_ms(0) < 0 || (now_ms() > start + 1 && (start = now_ms(), wait_ms(1) < 0));
    printf("failures: %d\n", failures);

    signal(SIGUSR1, count);
    child = pester(SIGUSR1);
    printf("handled: %d\n", wait_ms(100000) < 0 && errno == EINTR && handled);
    kill(child, SIGKILL);
}

// Real-time signals queue, so each must arrive.
static void signals(void)
{
    signal(SIGRTMIN, count);
    int sent = 0;
    puts("ready");
    fflush(stdout);
    for (double end = now_ms() + 300; now_ms() < end; sent++)
        raise(SIGRTMIN);
    printf("lost: %d\n", sent - handled);
}

static void storm(void)
{
    for (int round = 0; round < 20; round++) {
        pthread_t threads[25];
        for (int i = 0; i < 25; i++)
            pthread_create(&threads[i], NULL, spin, (void *)1);
        for (int i = 0; i < 25; i++)
            pthread_join(threads[i], NULL);
    }
}

static void *poll_often(void *failures)
{
    int set = epoll_create1(0);
    for (double end = now_ms() + 300; now_ms() < end;)
        if (epoll_wait(set, &(struct epoll_event){0}, 1, 1) < 0)
            ++*(_Atomic int *)failures;
    return NULL;
}

// So many that, at any moment, one is likely to be entering its call.
static void polls(void)
{
    _Atomic int failures = 0;
    pthread_t threads[100];
    for (int i = 0; i < 100; i++)
        pthread_create(&threads[i], NULL, poll_often, &failures);
    for (int i = 0; i < 100; i++)
        pthread_join(threads[i], NULL);
    printf("failures: %d\n", failures);
}

// The listener's queue is full, so the second connection waits until its timeout.
static void connects(int family)
{
    struct sockaddr_storage address = {family};
    socklen_t size = sizeof(sa_family_t);
    if (family == AF_INET) {
        ((struct sockaddr_in *)&address)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        size = sizeof(struct sockaddr_in);
    }
    int listener = socket(family, SOCK_STREAM, 0), late = socket(family, SOCK_STREAM, 0);
    bind(listener, (void *)&address, size);
    listen(listener, 0);
    size = sizeof address;
    getsockname(listener, (void *)&address, &size);
    connect(socket(family, SOCK_STREAM, 0), (void *)&address, size);
    struct timeval limit = {.tv_usec = 100000};
    setsockopt(late, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    pid_t child = pester(SIGWINCH);
    printf("%d\n", connect(late, (void *)&address, size) ? errno : 0);
    kill(child, SIGKILL);
}

static void *become_echo(void *unused)
{
    execlp("echo", "echo", "done", NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "waits") == 0)
        waits();
    if (strcmp(argv[1], "signals") == 0)
        signals();
    if (strcmp(argv[1], "polls") == 0)
        polls();
    if (strcmp(argv[1], "connects") == 0) {
        connects(AF_INET);
        connects(AF_UNIX);
    }
    if (strcmp(argv[1], "storm") == 0) {
        storm();
        pthread_create(&(pthread_t){0}, NULL, become_echo, NULL);
        spin((void *)100000);
    }
}
