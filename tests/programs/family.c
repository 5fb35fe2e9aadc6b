// Spends 100 ms in each of in_constructor, in_thread, in_child, in_child_program and
// in_next_program. The last is run by an exec from a thread that is not the first.
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

#define PLACE(name)                    \
    OUT_OF_LINE static void name(void) \
    {                                  \
        BUSY(100);                     \
    }

PLACE(in_constructor)
PLACE(in_thread)
PLACE(in_child)
PLACE(in_child_program)
PLACE(in_next_program)

__attribute__((constructor)) static void construct(int argc)
{
    if (argc == 1)
        in_constructor();
}

static void *thread_main(void *program)
{
    in_thread();
    execl(program, program, "next", NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        strcmp(argv[1], "child") == 0 ? in_child_program() : in_next_program();
        return 0;
    }
    if (fork() == 0) {
        in_child();
        execl(argv[0], argv[0], "child", NULL);
        _exit(1);
    }
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, argv[0]);
    pthread_join(thread, NULL);
    return 1;
}
