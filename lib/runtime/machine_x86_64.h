#pragma once

#include <elf.h>
#include <ucontext.h>

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 4096 };

enum {
    RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
    RELOCATION_WORD = R_X86_64_64,
};

static inline long machine_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline Caller caller_of_frame(const uint64_t *frame)
{
    return (Caller){frame[1], (uint64_t)(frame + 2), frame[0]};
}

// How much of the stack, at a signal's trampoline, caller_of_signal reads.
enum { SIGNAL_FRAME_SIZE = __builtin_offsetof(ucontext_t, uc_mcontext) + sizeof(gregset_t) };

static inline Caller caller_of_signal(const void *sp)
{
    const greg_t *saved = ((const ucontext_t *)sp)->uc_mcontext.gregs;
    return (Caller){(uint64_t)saved[REG_RIP], (uint64_t)saved[REG_RSP], (uint64_t)saved[REG_RBP]};
}
