#include "capture/tracer_machine.h"

#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum { CODE_SEGMENT_32 = 0x23 };

const bool RESTART_PRECEDES_STOP = false;

bool thread_state_read(uint32_t tid, ThreadState *state)
{
    struct user_regs_struct all;
    if (ptrace(PTRACE_GETREGS, tid, 0, &all) != 0)
        return false;
    *state = (ThreadState){
        .registers = {{all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp,
                       all.r8, all.r9, all.r10, all.r11, all.r12, all.r13, all.r14, all.r15,
                       all.rip},
                      EVERY_REGISTER},
        .is_foreign = all.cs == CODE_SEGMENT_32,
        .call = (long)all.orig_rax,
        .arguments = {all.rdi, all.rsi, all.rdx, all.r10, all.r8, all.r9},
        .result = (int64_t)all.rax,
    };
    return true;
}

void thread_end_call(uint32_t tid, const ThreadState *state, int64_t result)
{
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), result);
}

void thread_repeat_call(uint32_t tid, const ThreadState *state)
{
    thread_end_call(tid, state, RESTART_UNLESS_HANDLED);
}
