// A coroutine is suspended in one thread and goes on in the next.
// @total: calls 1 0% task$
// @total: calls 20 0% task;yield$
// @total: calls 20 0% task;step$
// @total: calls 21 0% ^resume;step$
#include "traced.h"

#include <ucontext.h>

static ucontext_t scheduler, context;
static long sum;

TRACED void yield(void)
{
    swapcontext(&context, &scheduler);
}

TRACED void task(void)
{
    for (int i = 0; i < 20; i++) {
        sum = step(sum);
        yield();
    }
}

TRACED void *resume(void *unused)
{
    swapcontext(&scheduler, &context);
    sum = step(sum);
    return NULL;
}

int main(void)
{
    static char stack[256 << 10];
    getcontext(&context);
    context.uc_stack = (stack_t){stack, 0, sizeof stack};
    context.uc_link = &scheduler;
    makecontext(&context, task, 0);
    for (int i = 0; i < 21; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, resume, NULL);
        pthread_join(thread, NULL);
    }
    printf("%ld\n", sum);
}
