// Threads that each wait in their own way. With no argument they end, and print how long they
// lived. "idle N" leaves N threads blocked beside one that works a little, and "switch" has two
// threads hand a byte to and fro; both go on until the standard input ends.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PHASE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int there[2], back[2];

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

PHASE void sleeper(void)
{
    usleep(600000);
}
PHASE void locker(void)
{
    pthread_mutex_lock(&lock);
}
PHASE void reader(void)
{
    (void)!read(there[0], &(char){0}, 1);
}
PHASE void poller(void)
{
    poll(&(struct pollfd){back[0], POLLIN, 0}, 1, 600);
}

PHASE void parent(void)
{
    if (!fork())
        _exit(usleep(600000));
    wait(NULL);
}

PHASE void flicker(void)
{
    for (long long end = now() + 600000000; now() < end;) {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        usleep(20);
    }
}

static const struct Role {
    const char *name;
    void (*play)(void);
} roles[] = {{"sleeper", sleeper}, {"locker", locker}, {"reader", reader},
             {"poller", poller},   {"parent", parent}, {"flicker", flicker}};
enum { ROLE_COUNT = sizeof roles / sizeof *roles };

static void *act(void *argument)
{
    const struct Role *role = argument;
    long long start = now();
    pthread_setname_np(pthread_self(), role->name);
    role->play();
    printf("%s %d %lld\n", role->name, gettid(), now() - start);
    return NULL;
}

PHASE void *idler(void *unused)
{
    locker();
    return unused;
}

PHASE void *echo(void *is_first)
{
    char byte = 0;
    while (write(is_first ? there[1] : back[1], &byte, 1) == 1 &&
           read(is_first ? back[0] : there[0], &byte, 1) == 1)
        continue;
    return NULL;
}

PHASE void serve(void)
{
    puts("ready");
    fflush(stdout);
    while (poll(&(struct pollfd){0, POLLIN, 0}, 1, 100) == 0)
        for (long long end = now() + 2000000; now() < end;)
            continue;
}

int main(int count, char **words)
{
    pthread_t threads[ROLE_COUNT];
    if (pipe(there) || pipe(back))
        return 1;
    pthread_mutex_lock(&lock);
    if (count > 1) {
        for (int i = 0; count > 2 && i < atoi(words[2]); i++)
            pthread_create(threads, NULL, idler, NULL);
        for (int i = 0; strcmp(words[1], "switch") == 0 && i < 2; i++)
            pthread_create(threads, NULL, echo, i ? words : NULL);
        serve();
        return 0;
    }
    for (int i = 0; i < ROLE_COUNT; i++)
        pthread_create(&threads[i], NULL, act, (void *)&roles[i]);
    usleep(600000);
    pthread_mutex_unlock(&lock);
    (void)!write(there[1], "", 1);
    for (int i = 0; i < ROLE_COUNT; i++)
        pthread_join(threads[i], NULL);
}
