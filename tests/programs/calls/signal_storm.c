// Thousands of signals land anywhere, in the hooks too. With JUMPS, each handler leaves by longjmp.
// @variant: returns JUMPS=0 STACK=0
// @variant: own-stack JUMPS=0 STACK=SA_ONSTACK
// @variant: jumps JUMPS=1 STACK=0
// @variant: jumps-from-own-stack JUMPS=1 STACK=SA_ONSTACK
// @build: cc -O2 -g -DJUMPS=$JUMPS -DSTACK=$STACK -o prog "$SRC"
// @record: --calls
// @record: --depth 9
// @total: calls 3000 0% ^main;round_trip$
// @total: calls 3000 0% ^main;round_trip;**;on_alarm;note$
// @total: calls 0 0% on_alarm;**;step$
// @total: calls 3000 0% ^main;tally$
#include "traced.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf target;
static volatile long alarms, tallies;

TRACED void note(void)
{
    alarms++;
}

TRACED void tally(void)
{
    tallies++;
}

TRACED void on_alarm(int signal)
{
    note();
    if (JUMPS)
        siglongjmp(target, 1);
}

TRACED void round_trip(long round)
{
    if (sigsetjmp(target, 1))
        return;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5 + round % 20}, NULL);
    while (alarms <= round)
        step(round);
}

int main(void)
{
    static char stack[1 << 18];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = STACK}, NULL);
    for (long round = 0; round < 3000; round++) {
        round_trip(round);
        tally();
    }
    printf("%ld %ld\n", alarms, tallies);
}
