#include "object/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>

#include "base/cursor.h"
#include "base/file.h"

// libelf wants this once, before any thread uses it.
__attribute__((constructor)) static void choose_elf_version(void)
{
    elf_version(EV_CURRENT);
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    file_close(&file->fd);
    VECTOR_EACH (block, &file->blocks)
        free(*block);
    vector_free(&file->blocks);
    free(file->path);
    free(file);
}

void elf_file_release(ElfFile **file)
{
    elf_file_close(*file);
    *file = NULL;
}

Error *elf_file_keep(ElfFile *file, void *block)
{
    Error *error = vector_push(&file->blocks, block);
    if (error)
        free(block);
    return error;
}

// libelf tells of a lack of memory only through errno, which must have been 0 before its call.
static Error *read_basics(ElfFile *file, const char *path)
{
    if (!file->elf && errno == ENOMEM)
        return error_no_memory();
    TRY(memory_format(&file->path, "%s", path));
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
        return error_with_code(ENOEXEC, "%s is not an ELF file, or is damaged", path);
    file->bytes.data = (const uint8_t *)elf_rawfile(file->elf, &file->bytes.size);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (size > 0) {
        file->build_id = build_id_from((Bytes){id, (size_t)size});
        file->build_id_in_file = id;
    }
    return NULL;
}

Error *elf_file_from_fd(int fd, const char *path, ElfFile **result)
{
    SCOPED(elf_file_release) ElfFile *file = NULL;
    Error *error = ALLOCATE(&file, 1);
    if (error) {
        file_close(&fd);
        return error;
    }
    file->fd = fd;
    struct stat status;
    if (fstat(fd, &status) == 0)
        file->modified = file_modified_ns(&status);
    errno = 0;
    // A private mapping, because debug_sections.c edits section headers.
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    TRY(read_basics(file, path));
    *result = TAKE(file);
    return NULL;
}

Error *elf_file_from_bytes(Bytes image, const char *name, ElfFile **result)
{
    SCOPED(elf_file_release) ElfFile *file = NULL;
    TRY(ALLOCATE(&file, 1));
    file->fd = -1;
    char *copy;
    TRY(ALLOCATE(&copy, image.size));
    TRY(elf_file_keep(file, copy));
    errno = 0;
    if (image.size)
        file->elf = elf_memory(memcpy(copy, image.data, image.size), image.size);
    TRY(read_basics(file, name));
    *result = TAKE(file);
    return NULL;
}

Error *elf_file_open(const char *path, ElfFile **file)
{
    int fd;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    return elf_file_from_fd(fd, path, file);
}

bool elf_file_next_section(const ElfFile *file, ElfSection *section)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    while ((section->handle = elf_nextscn(file->elf, section->handle)))
        if (gelf_getshdr(section->handle, &section->header) &&
            (section->name = elf_strptr(file->elf, names, section->header.sh_name)))
            return true;
    return false;
}

bool elf_file_find_section(const ElfFile *file, const char *name, ElfSection *section)
{
    for (*section = (ElfSection){0}; elf_file_next_section(file, section);)
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return true;
    return false;
}

bool elf_file_is_damaged(const ElfFile *file)
{
    return file->header.e_shoff && !elf_file_next_section(file, &(ElfSection){0});
}

static Bytes bytes_at(const ElfFile *file, uint64_t offset, uint64_t size)
{
    Cursor cursor = cursor_over(file->bytes);
    cursor_bytes(&cursor, offset);
    return cursor_bytes(&cursor, size);
}

Bytes elf_file_section_bytes(const ElfFile *file, const ElfSection *section)
{
    if (section->header.sh_type == SHT_NOBITS)
        return (Bytes){0};
    return bytes_at(file, section->header.sh_offset, section->header.sh_size);
}

Bytes elf_file_bytes_of(const ElfFile *file, const char *section_name)
{
    ElfSection section;
    return elf_file_find_section(file, section_name, &section)
               ? elf_file_section_bytes(file, &section)
               : (Bytes){0};
}

Bytes elf_file_loaded_bytes(const ElfFile *file, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t skipped = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr && skipped < segment.p_filesz)
            return bytes_at(file, segment.p_offset + skipped, segment.p_filesz - skipped);
    }
    return (Bytes){0};
}
