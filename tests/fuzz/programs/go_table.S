// The least that is a program of Go 1.20, or with OLD of Go 1.18: one function with an inlined call.
    .text
    .globl _start
_start:
    .fill 64

    .section .go.buildinfo, "a"
    .byte 0

    .section .gopclntab, "a"
    .balign 8
table:
    .long 0xfffffff1 - OLD
    .byte 0, 0, 1, 8
    .quad 2, 1, _start
    .quad names - table, units - table, files - table, steps - table, functions - table
names:
    .string "", "main.run", "main.inner[...]"
switches:
    .string "runtime.systemstack"
units:
    .long 0
files:
    .string "main.go"
steps:
    .byte 0, 2, 4, 48, 28, 0, 2, 32, 0, 16, 16, 28, 16, 0, 0, 16, 2, 16, 0
functions:
    .long 0, 1f - functions, 32, 2f - functions, 64
1:  .long 0, 1, 0, 0, 1, 6, 9, 3, 0
    .fill 1 - OLD, 4, 5
    .long 4 << 24, 0, 0, 14, -1, -1, -1, 0
2:  .long 32, switches - names, 0, 0, 1, 6, 9, 0, 0
    .fill 1 - OLD, 4, 9
    .long 2 << 8
inlined:
    .fill 1 + 2 * OLD, 4, 0
    .long 10, 4, 20

    .data
    .balign 8
    .quad table, names
    .fill 20, 8, 0
    .quad _start
    .fill 17 - 2 * OLD, 8, 0
    .quad inlined
