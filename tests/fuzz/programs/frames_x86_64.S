// Functions with every kind of unwind rule and with none, and a stack that leads through them.
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

    .text
FUNCTION(_start)
    .cfi_startproc
    .cfi_undefined rip
    call framed
in_start:
    hlt
    .cfi_endproc
END(_start)

FUNCTION(framed)
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    push %rbx
    .cfi_offset rbx, -24
    sub $24, %rsp
    call bare_framed
in_framed:
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
END(framed)

FUNCTION(bare_framed)
    endbr64
    push %rbp
    mov %rsp, %rbp
    call *%rax
in_bare_framed:
    pop %rbp
    ret
END(bare_framed)

FUNCTION(bare)
    push %r12
    sub $8, %rsp
    call malloc
in_bare:
    add $8, %rsp
    pop %r12
    jmp free
END(bare)

FUNCTION(malloc)
    .cfi_startproc
    // As in a PLT: rsp + 8 + ((rip & 15) >= 11) << 3
    .cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
    lea cases(%rip), %rdx
    movslq (%rdx,%rdi,4), %rax
    add %rdx, %rax
    jmp *%rax
first_case:
    mov (%rsp), %rax
second_case:
    ret
    .cfi_endproc
END(malloc)

FUNCTION(free)
    .cfi_startproc
    .cfi_signal_frame
    .cfi_escape 0x0f, 3, 0x77, 16, 0x06 // the frame's address is loaded
    .cfi_escape 0x10, 16, 2, 0x77, 8    // and rip is saved at rsp + 8
    test %rdi, %rdi
    jz 1f
    mov $15, %eax
    syscall
1:  ret
    .cfi_endproc
END(free)

    .section .rodata
cases:
    .long first_case - cases, second_case - cases
    .string "<jemalloc>:"

    .section .stack, "aw"
    .quad in_bare, in_bare_framed
    .quad 1f, in_bare_framed
1:  .quad 2f, in_framed
    .quad 0, 0, 0, 0
2:  .quad 0, in_start
