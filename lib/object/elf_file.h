// One ELF file. Private to lib/object; like all of libelf, it is for one thread at a time.
#pragma once

#include <gelf.h>

#include "object/object.h"

typedef struct ElfFile {
    char *path;
    int fd; // -1 for an image in memory
    Elf *elf;
    GElf_Ehdr header;
    Bytes bytes; // the whole file
    uint64_t modified;
    BuildId build_id;
    const void *build_id_in_file;
    VECTOR(void *) blocks; // memory that `elf` points into
} ElfFile;

// Takes over the descriptor, also on failure.
MUST_CHECK Error *elf_file_from_fd(int fd, const char *path, ElfFile **file);
MUST_CHECK Error *elf_file_from_bytes(Bytes image, const char *name, ElfFile **file);
MUST_CHECK Error *elf_file_open(const char *path, ElfFile **file);
void elf_file_close(ElfFile *file);

// A scope guard.
void elf_file_release(ElfFile **file);

// Gives the file a block of memory to free when it closes, also on failure.
MUST_CHECK Error *elf_file_keep(ElfFile *file, void *block);

typedef struct {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
} ElfSection;

// Steps to the next section. Start from zero.
bool elf_file_next_section(const ElfFile *file, ElfSection *section);

// Finds a section that has contents.
bool elf_file_find_section(const ElfFile *file, const char *name, ElfSection *section);

// Whether its table of sections is cut off or unreadable, which libelf takes for having none.
bool elf_file_is_damaged(const ElfFile *file);

// As they lie in the file; empty if the section is missing or out of bounds.
Bytes elf_file_section_bytes(const ElfFile *file, const ElfSection *section);
Bytes elf_file_bytes_of(const ElfFile *file, const char *section_name);

// What the loader puts at `address` and after it, to the end of the segment.
Bytes elf_file_loaded_bytes(const ElfFile *file, uint64_t address);
