// Readies a file's DWARF sections for libdw.
//
// Left to itself, libdw inflates every debug section with zlib, and cannot inflate zstd at all.
// So the sections that are needed are inflated here, and the others are hidden from it.
#pragma once

#include "object/elf_file.h"

typedef enum { FOR_UNWINDING, FOR_NAMES, FOR_VALUES } DebugPurpose;

// `name` is without its ".debug_" prefix.
bool debug_sections_has(const ElfFile *file, const char *name);

// A file serves one purpose in its life.
MUST_CHECK Error *debug_sections_prepare(ElfFile *file, DebugPurpose purpose);

// The ELF file that is kept, xz-compressed, in .gnu_debugdata; NULL if there is none.
MUST_CHECK Error *debug_sections_mini(const ElfFile *file, ElfFile **mini);
