// What only some C libraries have. One libdprof.so serves glibc, old and new, and musl: LD_PRELOAD
// passes from a program of one to children of another, and a missing symbol would stop those.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define IF_PRESENT __attribute__((weak, visibility("default")))

extern char libc_never_had_threads __asm__("__libc_single_threaded") IF_PRESENT;

// Costs next to nothing, but is false wherever libc does not say.
__attribute__((always_inline)) static inline bool libc_is_surely_single_threaded(void)
{
    return &libc_never_had_threads && libc_never_had_threads;
}

// Asks the kernel where libc does not say.
bool libc_is_single_threaded(void);

// The calling thread's id as libc has it, which in a child of vfork is the parent's; or 0.
uint32_t libc_thread_id(void);

void libc_call_after_fork(void (*in_child)(void));
