// Gives a program a text relocation, on any kind of CPU.
__asm__(".pushsection .text; .p2align 3; .quad main; .popsection");
