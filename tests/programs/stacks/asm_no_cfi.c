// Assembly with frame pointers, no CFI and no .size, amid C with CFI and no frame pointers.
// @stack: cpu 95% ^_start;**;main;drive;asm_outer
// @stack: cpu 33%-65% main;drive;asm_outer;asm_spin$
// @stack: cpu 33%-65% main;drive;asm_outer;c_spin$
#include <stdio.h>

unsigned long asm_outer(unsigned long x);

#ifdef __aarch64__
__asm__(".text\n"
        ".type asm_spin, @function\n"
        "asm_spin:\n"
        "    sub sp, sp, #48\n"
        "    ldr x1, =3000000\n"
        "    ldr x2, =2654435761\n"
        "1:  eor x0, x0, x0, lsr #7\n"
        "    mul x0, x0, x2\n"
        "    add x0, x0, #1\n"
        "    subs x1, x1, #1\n"
        "    b.ne 1b\n"
        "    add sp, sp, #48\n"
        "    ret\n"
        ".globl asm_outer\n"
        ".type asm_outer, @function\n"
        "asm_outer:\n"
        "    stp x29, x30, [sp, #-96]!\n"
        "    mov x29, sp\n"
        "    bl asm_spin\n"
        "    bl c_spin\n"
        "    ldp x29, x30, [sp], #96\n"
        "    ret\n"
        ".ltorg\n");
#else
__asm__(".text\n"
        ".type asm_spin, @function\n"
        "asm_spin:\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    sub $48, %rsp\n"
        "    mov $3000000, %ecx\n"
        "    mov $2654435761, %esi\n"
        "1:  mov %rdi, %rax\n"
        "    shr $7, %rax\n"
        "    xor %rax, %rdi\n"
        "    imul %rsi, %rdi\n"
        "    inc %rdi\n"
        "    dec %ecx\n"
        "    jnz 1b\n"
        "    mov %rdi, %rax\n"
        "    leave\n"
        "    ret\n"
        ".globl asm_outer\n"
        ".type asm_outer, @function\n"
        "asm_outer:\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    sub $80, %rsp\n"
        "    call asm_spin\n"
        "    mov %rax, %rdi\n"
        "    call c_spin\n"
        "    leave\n"
        "    ret\n");
#endif

unsigned long c_spin(unsigned long x)
{
    for (long i = 0; i < 3000000; i++)
        x = (x ^ x >> 7) * 2654435761u + 1;
    return x;
}

__attribute__((noipa)) static unsigned long drive(unsigned long x)
{
    return asm_outer(x) + 1;
}

int main(void)
{
    unsigned long x = 1;
    for (int i = 0; i < 50; i++)
        x = drive(x);
    printf("%lu\n", x);
}
