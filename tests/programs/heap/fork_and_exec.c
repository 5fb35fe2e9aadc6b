// Children are followed through fork and exec; a child's free leaves the parent's copy live.
// @total: alloc-count 20 0% main;before_fork
// @total: live-bytes 20000 0% main;before_fork
// @total: alloc-count 30 0% main;in_fork_child
// @total: live-bytes 60000 0% main;in_fork_child
// @total: alloc-count 40 0% main;in_new_image
// @total: live-bytes 120000 0% main;in_new_image
// @total: alloc-count 50 0% main;after_children
// @total: live-bytes 100000 0% main;after_children
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noipa)) static

static void *volatile inherited[20], *volatile held;

SITE void before_fork(int i)
{
    inherited[i] = malloc(1000);
}
SITE void drop_inherited(int n)
{
    while (n--)
        free(inherited[n]);
}
SITE void in_fork_child(int n)
{
    while (n--)
        held = malloc(2000);
}
SITE void in_new_image(int n)
{
    while (n--)
        held = malloc(3000);
}
SITE void after_children(int n)
{
    while (n--)
        held = malloc(2000);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_new_image(40);
        return 4;
    }
    for (int i = 0; i < 20; i++)
        before_fork(i);

    int forked, executed;
    if (fork() == 0) {
        in_fork_child(30);
        drop_inherited(20);
        return 3;
    }
    wait(&forked);
    if (fork() == 0) {
        drop_inherited(20);
        execl(argv[0], argv[0], "again", NULL);
        _exit(127);
    }
    wait(&executed);
    after_children(50);
    printf("%d %d\n", WEXITSTATUS(forked), WEXITSTATUS(executed));
}
