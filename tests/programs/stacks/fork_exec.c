// Short-lived children work in inherited mappings, then exec another program at the same address.
// @build: cc -O2 -g -no-pie -DSECOND -o second "$SRC"
// @build: cc -O2 -g -no-pie -o prog "$SRC"
// @stack: cpu 33%-62% ^_start;**;main;child;before_exec$
// @stack: cpu 33%-62% ^_start;**;main;after_exec$
// @stack: cpu 0%-0% child;**;after_exec
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef SECOND
#define SPIN after_exec
#else
#define SPIN before_exec
#endif

__attribute__((noipa)) static unsigned long SPIN(unsigned long x)
{
    for (long i = 0; i < 8000000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

#ifdef SECOND
int main(int argc, char **argv)
{
    return SPIN(argv[argc - 1][0]) % 100;
}
#else
__attribute__((noipa)) static void child(int number)
{
    char seed[] = {'a' + SPIN(number) % 26, 0};
    execl("./second", "second", seed, (char *)NULL);
    _exit(127);
}

int main(void)
{
    int total = 0, status;
    for (int i = 0; i < 20; i++) {
        if (fork() == 0)
            child(i);
        wait(&status);
        total += WEXITSTATUS(status);
    }
    printf("%d\n", total);
}
#endif
