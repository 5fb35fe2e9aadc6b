// Builds a file's contents into the program.
#pragma once

// Defines `const char name[]`: the file's bytes, then a NUL. The path starts at the top of the
// project. The compiler does not see the file, so the Makefile must name it as a prerequisite.
#define EMBED_TEXT(name, path)                   \
    __asm__(".pushsection .rodata\n" #name ":\n" \
            ".incbin \"" path "\"\n"             \
            ".byte 0\n"                          \
            ".popsection");                      \
    extern const char name[] __attribute__((visibility("hidden")))
