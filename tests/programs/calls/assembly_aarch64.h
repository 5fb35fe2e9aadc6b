// Defines long name(long) by its instructions.
#pragma once

#define FUNCTION(name, code)                                                         \
    long name(long);                                                                 \
    __asm__(".pushsection .text; .p2align 2; .type " #name ", %function\n" #name ":" \
            ".cfi_startproc\n" code "\n.cfi_endproc; .size " #name ", . - " #name "; .popsection")
