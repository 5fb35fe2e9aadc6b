// Frame pointers lead from an alternate signal stack back to the thread's, unless the interrupted
// function has none.
// @build: cc -O2 -g -fno-omit-frame-pointer -o prog "$SRC"
// @stack: cpu 35%-60% main;first;framed;*;on_trap;work
// @stack: cpu 35%-60% frameless;*;on_trap;work
// @stack: cpu 0%-0% main;frameless
// @stack: cpu 0%-0% first;frameless
// @stack: cpu 0%-0% second;framed
#include <signal.h>

#include "work.h"

#ifdef __aarch64__
// The system call kill(getpid(), SIGTRAP), since a handler would return to a brk again.
#define TRAP()                                                                     \
    __asm__ volatile("mov x8, #172; svc #0; mov x1, #5; mov x8, #129; svc #0; nop" \
                     :                                                             \
                     :                                                             \
                     : "x0", "x1", "x8")
#else
#define TRAP() __asm__ volatile("int3; nop")
#endif

static char alternate_stack[1 << 17];

static void on_trap(int number)
{
    work(120);
}

OUT_OF_LINE static void framed(void)
{
    cpu_ms();
    TRAP();
}

OUT_OF_LINE __attribute__((optimize("omit-frame-pointer"))) static void frameless(void)
{
    TRAP();
}

OUT_OF_LINE static void first(void)
{
    framed();
    STAY_ON_STACK();
}

OUT_OF_LINE static void second(void)
{
    frameless();
    STAY_ON_STACK();
}

int main(void)
{
    sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = on_trap, .sa_flags = SA_ONSTACK}, 0);
    first();
    second();
    return 0;
}
