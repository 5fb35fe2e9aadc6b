// A forked child returns through its parent's frames; a vfork child borrows them and calls exec.
// @build: cc -O2 -g -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 10 0% main;before$
// @total: calls 1 0% main;split$
// @total: calls 20 0% main;in_child$
// @total: calls 0 0% split;**;in_child$
// @total: calls 3 0% main;launch$
// @total: calls 90 0% main;in_new_image$
// @total: calls 40 0% main;after$
// @total: calls 0 0% launch;**;after$
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED __attribute__((noipa))

TRACED int before(int value)
{
    return value * 3 % 101 + 1;
}
TRACED int in_child(int value)
{
    return value * 5 % 101 + 1;
}
TRACED int in_new_image(int value)
{
    return value * 7 % 101 + 1;
}
TRACED int after(int value)
{
    return value * 11 % 101 + 1;
}

TRACED int split(int *status)
{
    pid_t child = fork();
    return child && waitpid(child, status, 0) == child;
}

TRACED int launch(const char *path)
{
    int status;
    pid_t child = vfork();
    if (child == 0) {
        execl(path, path, "again", NULL);
        _exit(127);
    }
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    int value = 1, status;
    if (argc > 1) {
        for (int i = 0; i < 30; i++)
            value = in_new_image(value);
        return value;
    }
    for (int i = 0; i < 10; i++)
        value = before(value);
    if (!split(&status)) {
        for (int i = 0; i < 20; i++)
            value = in_child(value);
        return value;
    }
    for (int i = 0; i < 3; i++)
        value += launch(argv[0]);
    for (int i = 0; i < 40; i++)
        value = after(value);
    printf("%d %d\n", value, WEXITSTATUS(status));
}
