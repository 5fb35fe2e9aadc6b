// Handlers, on the thread's stack or on their own below or above it, return or leave by siglongjmp.
// @variant: same PLACE=0
// @variant: below PLACE=1
// @variant: above PLACE=2
// @build: cc -O2 -g -pthread -DPLACE=$PLACE -o prog "$SRC"
// @total: calls 100 0% ^work;attempt;provoke;raise;on_signal;step$
// @total: calls 50 0% ^work;attempt;provoke;step$
// @total: calls 50 0% ^work;attempt;landed$
// @total: calls 100 0% ^work;step$
#include "traced.h"

#include <setjmp.h>
#include <signal.h>

static char stacks[3][1 << 20] __attribute__((aligned(4096)));
static sigjmp_buf target;
static volatile long sum, round;

TRACED void on_signal(int signal)
{
    sum = step(sum);
    if (round % 2)
        siglongjmp(target, 1);
}

TRACED void provoke(void)
{
    raise(SIGUSR1);
    sum = step(sum);
}

TRACED void landed(void)
{
    sum += 1000;
}

TRACED void attempt(void)
{
    if (sigsetjmp(target, 1))
        landed();
    else
        provoke();
}

TRACED void *work(void *unused)
{
    if (PLACE)
        sigaltstack(&(stack_t){stacks[PLACE == 1 ? 0 : 2], 0, sizeof *stacks}, NULL);
    for (round = 0; round < 100; round++) {
        attempt();
        sum = step(sum);
    }
    return NULL;
}

int main(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stacks[1], sizeof *stacks);
    pthread_t thread;
    pthread_create(&thread, &attributes, work, NULL);
    pthread_join(thread, NULL);
    printf("%ld\n", sum);
}
