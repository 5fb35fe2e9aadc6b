// No register changes across a call or a return: in the quick hooks, the slow ones, a thread's
// first call, or while the buffer is full. That covers the flags, SVE and -fipa-ra.
// @machine: aarch64
// @record: --calls
// @record: --depth 5
// @record: --beneath probe
// @record: --count-only
// @total: calls 200000 0% probe;inspect$
#include "traced.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

typedef struct {
    unsigned long words[29], flags, padding[2];
    unsigned char vectors[34 * 256]; // packed; with SVE, the predicates follow
} Registers;

// Fills the registers from `given`. `inspect` stores them in seen[0], and `probe` in seen[1].
void probe(const Registers *given, Registers *seen);
long has_sve;

__asm__(".arch_extension sve\n"
        ".macro EACH_WORD move\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, "
        "22, 23, 24, 25, 26, 27, 28\n"
        "    \\move x\\n, [x29, 8 * \\n]\n"
        "    .endr\n"
        ".endm\n"
        ".macro EACH_VECTOR move\n"
        "    adrp x0, has_sve; ldr x0, [x0, :lo12:has_sve]; add x1, x29, 256\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, "
        "22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
        "    cbnz x0, 1f; \\move q\\n, [x1, 16 * \\n]; b 2f\n"
        "1:  \\move z\\n, [x1, \\n, mul vl]\n"
        "    .if \\n < 16; addvl x2, x1, 31; \\move p\\n, [x2, 8 + \\n, mul vl]; .endif\n"
        "2:\n"
        "    .endr\n"
        ".endm\n"
        ".macro LOAD_ALL\n"
        "    EACH_VECTOR ldr; ldr x0, [x29, 232]; msr nzcv, x0; EACH_WORD ldr\n"
        ".endm\n"
        ".macro STORE_ALL\n"
        "    EACH_WORD str; mrs x0, nzcv; str x0, [x29, 232]; EACH_VECTOR str\n"
        ".endm\n"
        ".macro EACH_PRESERVED move\n"
        "    \\move x19, x20, [sp, 16]; \\move x21, x22, [sp, 32]; \\move x23, x24, [sp, 48]\n"
        "    \\move x25, x26, [sp, 64]; \\move x27, x28, [sp, 80]; \\move d8, d9, [sp, 96]\n"
        "    \\move d10, d11, [sp, 112]; \\move d12, d13, [sp, 128]; \\move d14, d15, [sp, 144]\n"
        "    \\move x29, x30, [sp]\n"
        ".endm\n"
        ".text\n"
        ".type inspect, %function\n"
        "inspect: STORE_ALL; EACH_WORD ldr; ret\n"
        ".size inspect, . - inspect\n"
        ".type probe, %function\n"
        "probe: sub sp, sp, 176; EACH_PRESERVED stp; str x1, [sp, 160]\n"
        "    mov x29, x0; LOAD_ALL\n"
        "    ldr x29, [sp, 160]; bl inspect\n"
        "    add x29, x29, 8192; add x29, x29, 768; STORE_ALL\n"
        "    EACH_PRESERVED ldp; add sp, sp, 176; ret\n"
        ".size probe, . - probe");

_Static_assert(sizeof(Registers) == 8192 + 768, "as the assembly has it");

static void *work(void *unused)
{
    static __thread Registers given, seen[2];
    size_t size = has_sve ? 34 * (prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK) : 32 * 16;
    for (size_t i = 0; i < size; i++)
        given.vectors[i] = i * 67 % 251 + 1;
    for (int n = 0; n < 29; n++)
        given.words[n] = 0x9e3779b97f4a7c15 * (n + 1);
    size += sizeof given - sizeof given.vectors;
    for (unsigned i = 0; i < 100000; i++) {
        given.flags = i << 28;
        probe(&given, seen);
        REQUIRE(!memcmp(&given, &seen[0], size) && !memcmp(&given, &seen[1], size));
    }
    return NULL;
}

int main(void)
{
    has_sve = getauxval(AT_HWCAP) & HWCAP_SVE;
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
}
