// Work in signal handlers. On the thread's own stack the walk crosses the signal frame.
// On a sigaltstack the interrupted frames may be out of reach, but must never be invented.
// @stack: cpu 33%-62% ^_start;**;main;send_plain;**;on_plain;spin$
// @stack: cpu 15%-35% on_alternate;spin$
// @stack: cpu 15%-35% ^_start;**;main;spin$
// @stack: cpu 0%-0% send_plain;**;on_alternate
// @stack: cpu 0%-0% main;on_*
#include <signal.h>
#include <stdio.h>

static volatile unsigned long state = 1;
static char alternate_stack[1 << 17];

__attribute__((noipa)) static unsigned long spin(unsigned long x, long rounds)
{
    while (rounds--)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

static void on_plain(int number)
{
    state = spin(state + number, 3000000);
}
static void on_alternate(int number)
{
    state = spin(state + number, 1500000);
}

__attribute__((noipa)) static void send_plain(void)
{
    raise(SIGUSR1);
    state++;
}
__attribute__((noipa)) static void send_alternate(void)
{
    raise(SIGUSR2);
    state++;
}

int main(void)
{
    sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_plain}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_alternate, .sa_flags = SA_ONSTACK},
              NULL);
    for (int i = 0; i < 50; i++) {
        send_plain();
        send_alternate();
        state = spin(state, 1500000);
    }
    printf("%lu\n", state);
}
