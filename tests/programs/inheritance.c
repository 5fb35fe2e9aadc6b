// Writes what it has inherited to the file that its argument names.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void describe_signals(FILE *out)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            fprintf(out, "ignored %d\n", number);
        if (sigismember(&blocked, number) == 1)
            fprintf(out, "blocked %d\n", number);
    }
}

int main(int argc, char **argv)
{
    static char text[1 << 16];
    FILE *out = fmemopen(text, sizeof text, "w");
    for (int fd = 0; fd < 256; fd++)
        if (fcntl(fd, F_GETFL) >= 0)
            fprintf(out, "descriptor %d %o\n", fd, fcntl(fd, F_GETFL));
    describe_signals(out);
    struct rlimit limit;
    for (int resource = 0; getrlimit(resource, &limit) == 0; resource++)
        fprintf(out, "limit %d %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    for (char **variable = environ; *variable; variable++)
        fprintf(out, "%s\n", *variable);
    fprintf(out, "umask %o\nnice %d\n", umask(0), getpriority(PRIO_PROCESS, 0));
    fclose(out);
    return dprintf(creat(argv[1], 0644), "%s", text) < 0;
}
