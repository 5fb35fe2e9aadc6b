#include "object/recorded_file.h"

#include <errno.h>

#include "base/file.h"
#include "object/fetch.h"
#include "object/keeper.h"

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

static Error *open_best_copy(const ObjectIdentity *identity, const ObjectSearch *search,
                             ElfFile **file)
{
    char *kept = NULL;
    // A smaller file with the same build ID has been stripped since.
    if (!*file || (*file)->bytes.size < identity->size)
        TRY(error_tolerate(keeper_find(identity, &kept)));
    TRY(error_tolerate(open_copy(identity, kept, file)));
    for (size_t i = 0; !*file && i < search->debug_dirs.count; i++)
        TRY(error_tolerate(open_in_folder(identity, search->debug_dirs.items[i], file)));
    if (*file)
        return NULL;
    char *fetched = fetcher_fetch(search->fetcher, FETCH_BINARY, &identity->build_id,
                                  path_base_name(identity->path));
    return error_tolerate(open_copy(identity, fetched, file));
}

Error *recorded_file_open(const ObjectIdentity *identity, const ObjectSearch *search,
                          ElfFile **result)
{
    if (identity->image.size)
        return elf_file_from_bytes(identity->image, identity->path, result);
    SCOPED(elf_file_release) ElfFile *file = NULL;
    if (search->sysroot)
        TRY(error_tolerate(open_recorded(identity, search->sysroot, &file)));
    Error *missing = file ? NULL : open_recorded(identity, "", &file);
    if (missing && error_code(missing) == ENOMEM)
        return missing;
    Error *shortage = open_best_copy(identity, search, &file);
    if (!shortage && !file)
        return missing;
    error_free(missing);
    if (!shortage)
        *result = TAKE(file);
    return shortage;
}
