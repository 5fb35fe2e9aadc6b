#include "object/internal.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "object/debug_search.h"
#include "object/debug_sections.h"
#include "object/recorded_file.h"
#include "object/registers.h"

void object_close(Object *object)
{
    if (!object)
        return;
    cfi_tables_close(object->cfi);
    free(object->go);
    vector_free(&object->extents);
    vector_free(&object->starts);
    elf_file_close(object->binary);
    elf_file_close(object->debug);
    elf_file_close(object->shared_debug);
    free(object->rejected_debug);
    free((char *)object->identity.path);
    free(object);
}

void object_release(Object **object)
{
    object_close(*object);
    *object = NULL;
}

static Error *create(const ObjectIdentity *identity, const ObjectSearch *search, Object **object)
{
    TRY(ALLOCATE(object, 1));
    **object = (Object){.identity = *identity, .search = search};
    (*object)->identity.image = (Bytes){0};
    return memory_format((char **)&(*object)->identity.path, "%s", identity->path);
}

static void adopt_binary(Object *object, ElfFile *binary)
{
    ObjectIdentity *identity = &object->identity;
    object->binary = binary;
    identity->build_id = binary->build_id;
    identity->size = binary->bytes.size;
    identity->modified = binary->modified;
    if (binary->fd < 0)
        identity->image = binary->bytes;
    identity->range_count = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            identity->range_count < MOST_CODE_RANGES)
            identity->ranges[identity->range_count++] =
                (CodeRange){segment.p_offset, segment.p_filesz, segment.p_vaddr};
}

Error *object_from_fd(int fd, const char *path, const ObjectSearch *search, Object **result)
{
    SCOPED(elf_file_release) ElfFile *binary = NULL;
    TRY(elf_file_from_fd(fd, path, &binary));
    SCOPED(object_release) Object *object = NULL;
    TRY(create(&(ObjectIdentity){.path = path}, search, &object));
    adopt_binary(object, TAKE(binary));
    *result = TAKE(object);
    return NULL;
}

Error *object_find(const ObjectIdentity *identity, const ObjectSearch *search, Object **result)
{
    SCOPED(object_release) Object *object = NULL;
    TRY(create(identity, search, &object));
    ElfFile *binary = NULL, *debug = NULL;
    Error *missing = recorded_file_open(identity, search, &binary);
    if (missing && error_code(missing) == ENOMEM)
        return missing;
    if (binary)
        adopt_binary(object, binary);
    if (missing && identity->range_count)
        error_free(object_debug_file(object, &debug));
    if (missing && !debug && object->rejected_debug) {
        Error *both = error_new("%s; also, %s", error_message(missing), object->rejected_debug);
        error_free(missing);
        return both;
    }
    if (missing && !debug)
        return missing;
    error_free(missing);
    *result = TAKE(object);
    return NULL;
}

Error *object_debug_file(Object *object, ElfFile **file)
{
    *file = object->debug;
    if (object->debug_sought)
        return NULL;
    object->debug_sought = true;
    const ObjectIdentity *identity = &object->identity;
    TRY(identity->debug_image.size ? error_tolerate(elf_file_from_bytes(
                                         identity->debug_image, identity->path, &object->debug))
                                   : debug_search_separate(object));
    *file = object->debug;
    return NULL;
}

Error *object_shared_debug_file(Object *object, const ElfFile *file)
{
    Bytes image = object->identity.shared_debug_image;
    if (object->shared_debug || !elf_file_bytes_of(file, ".gnu_debugaltlink").size)
        return NULL;
    return image.size
               ? error_tolerate(elf_file_from_bytes(image, file->path, &object->shared_debug))
               : debug_search_shared(object, file, &object->shared_debug);
}

Error *object_file_with(Object *object, const char *section, ElfFile **file)
{
    *file = object->binary;
    if (*file && debug_sections_has(*file, section))
        return NULL;
    TRY(object_debug_file(object, file));
    if (*file && !debug_sections_has(*file, section))
        *file = NULL;
    return NULL;
}

const ObjectIdentity *object_identity(const Object *object)
{
    return &object->identity;
}

uint64_t object_entry(const Object *object)
{
    return object->binary ? object->binary->header.e_entry : 0;
}

bool object_is_intact(const Object *object)
{
    const ElfFile *file = object->binary;
    struct stat status;
    if (!file || file->fd < 0)
        return true;
    // The mapping shows the file as it is now, so its build ID tells a rebuild from a mere touch.
    return fstat(file->fd, &status) == 0 && (uint64_t)status.st_size == file->bytes.size &&
           (file->build_id_in_file
                ? memcmp(file->build_id_in_file, file->build_id.bytes, file->build_id.size) == 0
                : file_modified_ns(&status) == file->modified);
}

static void map_zeros(int number, siginfo_t *info, void *context)
{
    uintptr_t page = (uintptr_t)getpagesize();
    char *start = (char *)info->si_addr - (uintptr_t)info->si_addr % page;
    if (info->si_code != BUS_ADRERR ||
        mmap(start, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void object_survive_truncation(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = map_zeros, .sa_flags = SA_SIGINFO}, NULL);
}

bool object_address_of(const Object *object, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < object->identity.range_count; i++) {
        const CodeRange *range = &object->identity.ranges[i];
        if (offset >= range->offset && offset - range->offset < range->size) {
            *address = range->address + (offset - range->offset);
            return true;
        }
    }
    return false;
}

bool object_is_foreign(const Object *object)
{
    return object->binary && object->binary->header.e_machine != ELF_MACHINE;
}

Bytes object_code(const Object *object, uint64_t address)
{
    return object->binary ? elf_file_loaded_bytes(object->binary, address) : (Bytes){0};
}

uint64_t object_section_address(const Object *object, const char *name)
{
    ElfSection section;
    return object->binary && elf_file_find_section(object->binary, name, &section)
               ? section.header.sh_addr
               : 0;
}

Error *object_files(Object *object, ObjectFiles *files)
{
    ElfFile *with_lines;
    TRY(object_file_with(object, "info", &with_lines));
    if (with_lines)
        TRY(object_shared_debug_file(object, with_lines));
    *files = (ObjectFiles){object->binary ? object->binary->bytes : (Bytes){0},
                           object->debug ? object->debug->bytes : (Bytes){0},
                           object->shared_debug ? object->shared_debug->bytes : (Bytes){0}};
    return NULL;
}
