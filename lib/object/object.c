#include "object/internal.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "object/debug_search.h"
#include "object/debug_sections.h"
#include "object/fetch.h"
#include "object/keeper.h"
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

static bool is_recorded_file(const ObjectIdentity *identity, const ElfFile *file, bool was_copied)
{
    if (identity->build_id.size)
        return build_id_equal(&identity->build_id, &file->build_id);
    // A copy that the user points to has a time of its own.
    return !file->build_id.size && identity->size == file->bytes.size &&
           (was_copied || identity->modified == file->modified);
}

static Error *open_recorded(const ObjectIdentity *identity, const char *root, ElfFile **result)
{
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s%s", root, identity->path));
    SCOPED(elf_file_release) ElfFile *file = NULL;
    Error *error = elf_file_open(path, &file);
    if (error && error_code(error) == ENOENT) {
        error_free(error);
        return error_new("%s is gone; put it back, or name a copy's " OBJECT_COPY_OPTIONS, path);
    }
    TRY(error);
    if (!is_recorded_file(identity, file, *root != '\0'))
        return error_new("%s has changed since the recording; record again, or name the old "
                         "copy's " OBJECT_COPY_OPTIONS,
                         path);
    *result = TAKE(file);
    return NULL;
}

// Takes over the path, which may be NULL. *result is replaced only by the recorded file.
static Error *open_copy(const ObjectIdentity *identity, char *path, ElfFile **result)
{
    AUTO_FREE char *owned = path;
    SCOPED(elf_file_release) ElfFile *file = NULL;
    if (owned)
        TRY(elf_file_open(owned, &file));
    if (file && is_recorded_file(identity, file, true)) {
        elf_file_release(result);
        *result = TAKE(file);
    }
    return NULL;
}

// A debug file has the same build ID, and may have the same name.
static bool holds_code(const ElfFile *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            return header.sh_type != SHT_NOBITS;
    return true;
}

static Error *open_in_folder(const ObjectIdentity *identity, const char *folder, ElfFile **result)
{
    char *path = NULL;
    TRY(memory_format(&path, "%s/%s", folder, path_base_name(identity->path)));
    SCOPED(elf_file_release) ElfFile *file = NULL;
    TRY(open_copy(identity, path, &file));
    if (file && holds_code(file))
        *result = TAKE(file);
    return NULL;
}

static Error *open_binary(const ObjectIdentity *identity, const ObjectSearch *search,
                          ElfFile **file)
{
    if (identity->image.size)
        return elf_file_from_bytes(identity->image, identity->path, file);
    if (search->sysroot)
        TRY(error_tolerate(open_recorded(identity, search->sysroot, file)));
    Error *missing = *file ? NULL : open_recorded(identity, "", file);
    char *kept = NULL;
    // A smaller file with the same build ID has been stripped since.
    if (missing || (*file)->bytes.size < identity->size)
        error_free(keeper_find(identity, &kept));
    error_free(open_copy(identity, kept, file));
    for (size_t i = 0; !*file && i < search->debug_dirs.count; i++)
        error_free(open_in_folder(identity, search->debug_dirs.items[i], file));
    if (!*file)
        error_free(open_copy(identity,
                             fetcher_fetch(search->fetcher, FETCH_BINARY, &identity->build_id,
                                           path_base_name(identity->path)),
                             file));
    if (*file)
        error_free(missing);
    return *file ? NULL : missing;
}

Error *object_find(const ObjectIdentity *identity, const ObjectSearch *search, Object **result)
{
    SCOPED(object_release) Object *object = NULL;
    TRY(create(identity, search, &object));
    ElfFile *binary = NULL, *debug = NULL;
    Error *missing = open_binary(identity, search, &binary);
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

bool object_file_is_damaged(const ElfFile *file)
{
    return file->header.e_shoff && !elf_file_next_section(file, &(ElfSection){0});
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
