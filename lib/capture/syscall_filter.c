#include "capture/syscall_filter.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

typedef struct sock_filter Step;

#define LOAD(field) ((Step)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field)))
#define ANSWER(action) ((Step)BPF_STMT(BPF_RET | BPF_K, action))

// The kernel works out once which numbers such a filter always allows, so its length is free.
bool syscall_filter_install(const SyscallChoice *choice)
{
    enum { HEAD = 4 };
    Step steps[HEAD + 2 * SYSCALL_LIMIT + 1] = {
        LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_ARCHITECTURE, 1, 0),
        ANSWER(SECCOMP_RET_ALLOW), LOAD(nr)};
    unsigned short count = HEAD;
    for (uint32_t number = 0; number < SYSCALL_LIMIT; number++) {
        if (!choice->has[number])
            continue;
        steps[count++] = (Step)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1);
        steps[count++] = ANSWER(SECCOMP_RET_TRACE);
    }
    steps[count++] = ANSWER(SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, steps}) == 0;
}
