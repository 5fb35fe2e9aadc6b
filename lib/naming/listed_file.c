#include "naming/listed_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"

// Only the kernel's own list, which has inodes, is sure to give whole segments.
static bool has_other_code(const ListedFile *file, const ObjectIdentity *found)
{
    uint64_t page = (uint64_t)getpagesize(), end = 0;
    for (size_t i = 0; i < found->range_count; i++)
        end = LARGER(end, found->ranges[i].offset + found->ranges[i].size);
    return file->inode && (end + page - 1) / page * page != file->code_end;
}

// `root` is empty for the listed path itself.
static Error *open_under(const char *root, const char *rest, const ListedFile *file,
                         const ObjectSearch *search, Object **result, bool *is_in_doubt)
{
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s%s%s", root, *root && *rest != '/' ? "/" : "", rest));
    int fd;
    struct stat status;
    Error *error = file_open_regular(path, &fd, &status);
    if (error && error_code(error) == ENOENT) {
        error_free(error);
        return error_with_code(
            ENOENT, "%s is gone; put it back, or name a copy's " OBJECT_COPY_OPTIONS, path);
    }
    TRY(error);
    SCOPED(object_release) Object *object = NULL;
    TRY(object_from_fd(fd, file->path, search, &object));
    if (has_other_code(file, object_identity(object)))
        return error_new("%s is not the build that was profiled, since its code has another size; "
                         "name the old copy's " OBJECT_COPY_OPTIONS,
                         path);
    bool is_older = file_modified_ns(&status) <= file->listed_unix_ns;
    // A copy that the user points to has a time of its own.
    if (file->listed_unix_ns && !is_older && !*root)
        return error_new(
            "%s is newer than the profile; give --sysroot / if it is the same build, or else "
            "name the old copy's " OBJECT_COPY_OPTIONS,
            path);
    *is_in_doubt = !is_older || status.st_ino != file->inode;
    *result = TAKE(object);
    return NULL;
}

Error *listed_file_open(const ListedFile *file, const ObjectSearch *search, Object **object,
                        bool *is_in_doubt)
{
    *is_in_doubt = false;
    if (file->build_id.size)
        return object_find(&(ObjectIdentity){file->path, file->build_id}, search, object);
    if (!*file->path || *file->path == '[')
        return error_new("that code was in no file, and the profile does not name it");
    if (search->sysroot) {
        Error *error = open_under(search->sysroot, file->path, file, search, object, is_in_doubt);
        if (!error || error_code(error) != ENOENT)
            return error;
        error_free(error);
    }
    // The listed path comes first, since these folders may hold only its debug file.
    Error *error = open_under("", file->path, file, search, object, is_in_doubt);
    for (size_t i = 0; error && i < search->debug_dirs.count; i++) {
        Error *of_copy = open_under(search->debug_dirs.items[i], path_base_name(file->path), file,
                                    search, object, is_in_doubt);
        bool is_absent = of_copy && error_code(of_copy) == ENOENT;
        error_free(is_absent ? of_copy : error);
        error = is_absent ? error : of_copy;
    }
    return error;
}

static bool is_like(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, 0) == 0;
}

ModuleKind listed_file_kind(const char *path, bool is_in_upper_half)
{
    const char *name = path_base_name(path);
    if (is_in_upper_half || is_like(name, "\\[kernel*") || is_like(name, "vmlinux*") ||
        is_like(name, "*.ko") || strstr(name, ".ko."))
        return MODULE_KERNEL;
    if (is_like(name, "perf-*.map") || is_like(name, "jitted-*") || is_like(name, "\\[jit*") ||
        is_like(name, "\\[JIT*") || strcmp(path, "//anon") == 0)
        return MODULE_JIT;
    return strstr(name, ".so") || *name == '[' ? MODULE_LIBRARY : MODULE_PROGRAM;
}
