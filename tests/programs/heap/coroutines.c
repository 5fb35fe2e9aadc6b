// A coroutine's stack lies right below the thread's own, until the memory between them goes.
// @variant: first_thread WHERE=first
// @variant: other_thread WHERE=other
// @run: ./prog $WHERE
// @record: --heap=1
// @record: --heap
// @total: live-bytes 67108864 0% coroutine;before$
// @total: live-bytes 67108864 0% coroutine;after$
#include "site.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { STACK = 256 << 10, ALWAYS_SAMPLED = 64 << 20 };

static char *stacks;

SITE void before(void)
{
    held = malloc(ALWAYS_SAMPLED);
}

SITE void after(void)
{
    held = malloc(ALWAYS_SAMPLED);
}

SITE void coroutine(void)
{
    before();
    syscall(SYS_munmap, stacks + STACK, STACK);
    after();
}

static void *run_coroutine(void *unused)
{
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stacks, .ss_size = STACK};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
    return NULL;
}

int main(int count, char **arguments)
{
    // Past the runtime, so that the first stack it sees is the coroutine's.
    stacks = (char *)syscall(SYS_mmap, NULL, 3 * STACK, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stacks + 2 * STACK, STACK);
    if (strcmp(arguments[1], "first") == 0)
        run_coroutine(NULL);
    else
        run_thread(run_coroutine, &attributes);
}
