// No register changes across a call or a return: in the quick hooks, the slow ones, a thread's
// first call, or while the buffer is full. That covers the static chain and -fipa-ra.
// @machine: x86_64
// @record: --calls
// @record: --depth 5
// @record: --beneath probe
// @record: --count-only
// @total: calls 600000 0% probe;inspect$
#include "traced.h"

#include <string.h>

typedef struct {
    unsigned char vectors[32][64];
    unsigned long words[14], masks[8];
    long double x87[2];
} Registers;

// Fills the registers from `given`. `inspect` stores them in seen[0], and `probe` in seen[1].
void probe(const Registers *given, Registers *seen);
long level;

__asm__(".macro EACH_WORD move, base\n"
        "    .set at, 2048\n"
        "    .irp r, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "    \\move %\\r, at(\\base); .set at, at + 8\n"
        "    .endr\n"
        ".endm\n"
        ".macro MOVE_ALL move\n"
        "    cmpq $1, level(%rip); ja 2f; je 1f\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    \\move %xmm\\n, 64*\\n(%rbp), movups\n"
        "    .endr\n"
        "    jmp 3f\n"
        "1:  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    \\move %ymm\\n, 64*\\n(%rbp), vmovups\n"
        "    .endr\n"
        "    jmp 3f\n"
        "2:  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, "
        "22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
        "    \\move %zmm\\n, 64*\\n(%rbp), vmovups\n"
        "    .endr\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    \\move %k\\n, 2160+8*\\n(%rbp), kmovw\n"
        "    .endr\n"
        "3:  EACH_WORD \\move, %rbp\n"
        ".endm\n"
        ".macro LOAD register, memory, how=mov; \\how \\memory, \\register; .endm\n"
        ".macro STORE register, memory, how=mov; \\how \\register, \\memory; .endm\n"
        ".macro STORE_ALL\n"
        "    MOVE_ALL STORE\n"
        "    fstpt 2240(%rbp); fstpt 2224(%rbp)\n"
        ".endm\n"
        ".text\n"
        ".type inspect, @function\n"
        "inspect: STORE_ALL\n"
        "    fldt 2224(%rbp); fldt 2240(%rbp); ret\n"
        ".size inspect, . - inspect\n"
        ".type probe, @function\n"
        "probe: .irp r, rbp, rbx, r12, r13, r14, r15, rsi; push %\\r; .endr\n"
        "    mov %rdi, %rbp; MOVE_ALL LOAD\n"
        "    fldt 2224(%rbp); fldt 2240(%rbp)\n"
        "    mov (%rsp), %rbp; call inspect\n"
        "    add $2256, %rbp; STORE_ALL\n"
        "    .irp r, rsi, r15, r14, r13, r12, rbx, rbp; pop %\\r; .endr\n"
        "    ret\n"
        ".size probe, . - probe");

_Static_assert(sizeof(Registers) == 2256, "as the assembly has it");

static void *work(void *unused)
{
    static __thread Registers given, seen[2];
    for (int n = 0; n < (level == 2 ? 32 : 16); n++)
        for (int i = 0; i < 16 << level; i++)
            given.vectors[n][i] = n * 67 + i + 1;
    for (int n = 0; n < 14; n++)
        given.words[n] = 0x9e3779b97f4a7c15 * (n + 1);
    for (int n = 0; level == 2 && n < 8; n++)
        given.masks[n] = 0x1111 * (n + 1);
    given.x87[0] = 1 / 3.0L, given.x87[1] = 1 / 7.0L;
    for (int i = 0; i < 300000; i++) {
        probe(&given, seen);
        REQUIRE(!memcmp(&given, &seen[0], sizeof given) && !memcmp(&given, &seen[1], sizeof given));
    }
    return NULL;
}

int main(void)
{
    level = __builtin_cpu_supports("avx512f") ? 2 : !!__builtin_cpu_supports("avx");
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
}
