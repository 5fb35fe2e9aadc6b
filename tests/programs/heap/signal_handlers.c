// Stacks go on through a signal's frame, from an alternate stack too. The timer's handler
// interrupts malloc and the runtime, so it may only map.
// @record: --heap=1
// @record: --heap=2
// @total: live-bytes 10000 0% ^_start;**;main;on_own_stack;**;allocate_in_handler$
// @total: live-bytes 10000 0% ^_start;**;main;on_alternate_stack;**;allocate_in_handler$
// @total: alloc-count 500 0% ^[mmap];_start;**;main;under_fire;**;map_in_handler$
// @total: live-bytes 0 0% map_in_handler
// @total: live-bytes 0 0% under_fire
#include "site.h"

#include <sys/mman.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks_left = 500;

SITE void allocate_in_handler(int signal)
{
    held = malloc(100);
}

SITE void map_in_handler(int signal)
{
    if (ticks_left) {
        ticks_left--;
        munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    }
}

SITE void on_own_stack(void)
{
    raise(SIGUSR1);
}

SITE void on_alternate_stack(void)
{
    raise(SIGUSR2);
}

SITE void under_fire(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (ticks_left)
        free(held = malloc(100));
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

int main(void)
{
    static char stack[1 << 16];
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    signal(SIGUSR1, allocate_in_handler);
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = allocate_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    signal(SIGALRM, map_in_handler);
    for (int i = 0; i < 100; i++) {
        on_own_stack();
        on_alternate_stack();
    }
    under_fire();
}
