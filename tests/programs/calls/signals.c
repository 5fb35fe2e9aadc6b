// Traced handlers interrupt traced code at any instruction, the tracer's own included.
// The timer is armed 200 times, so the handler runs exactly 200 times.
// @build: cc -O2 -g -fno-optimize-sibling-calls -o prog "$SRC"
// @total: calls 200000 0% main;batch;step$
// @total: calls 200 0% on_alarm$
// @total: calls 200 0% on_alarm;note$
// @total: calls 0 0% on_alarm;**;step$
// @total: calls 200 0% main;batch$
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#define TRACED __attribute__((noipa))

static volatile sig_atomic_t alarms;
static volatile long notes;

TRACED long step(long value)
{
    return value * 7 % 1009 + 1;
}
TRACED long note(long value)
{
    return value * 3 % 1009 + 1;
}

TRACED void on_alarm(int signal)
{
    notes = note(notes + signal);
    alarms++;
}

TRACED long batch(long value)
{
    for (int i = 0; i < 1000; i++)
        value = step(value);
    return value;
}

int main(void)
{
    long value = 1;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    for (int round = 0; round < 200; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10 + round % 40}, NULL);
        value = batch(value);
        while (alarms <= round)
            continue;
    }
    printf("%ld %ld %d\n", value, notes, alarms);
}
