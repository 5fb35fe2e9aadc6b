#include "capture/tracer_machine.h"

#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "space/proc.h"
#include "unwind/emulation_aarch64.h"

const bool RESTART_PRECEDES_STOP = true;

static size_t transfer(int request, uint32_t tid, long set, void *data, size_t size)
{
    struct iovec vector = {data, size};
    return ptrace(request, tid, set, &vector) == 0 ? vector.iov_len : 0;
}

bool thread_state_read(uint32_t tid, ThreadState *state)
{
    struct user_regs_struct all = {0};
    size_t size = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &all, sizeof all);
    *state = (ThreadState){.registers.known = EVERY_REGISTER, .call = -1};
    if (size != sizeof all) {
        const uint32_t *narrow = (const uint32_t *)&all;
        state->is_foreign = true;
        state->registers.values[REGISTER_SP] = narrow[13];
        state->registers.values[REGISTER_PC] = narrow[15];
        return size != 0;
    }
    memcpy(state->registers.values, &all, sizeof state->registers.values);
    memcpy(state->arguments, all.regs, sizeof state->arguments);
    state->result = (int64_t)all.regs[0];

    // On its way to a stop for a signal the kernel forgets the call, so the code must tell.
    uint32_t code[2] = {0};
    proc_read_memory(tid, all.pc - INSTRUCTION_SIZE, code, sizeof code);
    if (code[0] != SVC && code[1] != SVC)
        return true;
    state->call = (long)all.regs[REGISTER_X8];
    state->is_before_call = code[1] == SVC;
    if (state->is_before_call) {
        state->result = 0;
        return true;
    }
    // The result has overwritten the first argument, which /proc still has at a call's exit.
    ProcCall seen = {-1};
    state->is_call_inferred = proc_read_call(tid, &seen) != 0 || seen.number < 0;
    state->arguments[0] = state->is_call_inferred ? UNKNOWN_ARGUMENT : seen.arguments[0];
    return true;
}

// In one write, so that the tracer's death cannot come between.
static void move(uint32_t tid, const ThreadState *state, uint64_t x0, int distance)
{
    Registers registers = state->registers;
    registers.values[REGISTER_X0] = x0;
    registers.values[REGISTER_PC] += (uint64_t)distance;
    transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, registers.values, sizeof registers.values);
}

void thread_repeat_call(uint32_t tid, const ThreadState *state)
{
    move(tid, state, state->arguments[0], -INSTRUCTION_SIZE);
}

void thread_end_call(uint32_t tid, const ThreadState *state, int64_t result)
{
    if (state && state->is_before_call)
        move(tid, state, (uint64_t)result, INSTRUCTION_SIZE);
    else
        transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &result, sizeof result);
}
