#include "object/source_search.h"

#include <unistd.h>

#include "base/file.h"

enum { LARGEST_SOURCE = 64 << 20 };

void found_source_free(FoundSource *found)
{
    free(TAKE(found->path));
    buffer_free(&found->contents);
}

// A program chooses which files are called its source, and they may be packed or served. So unless
// the user named the folder, root reads only files whose mode lets anybody.
static Error *try_path(const char *folder, const char *rest, bool is_named, FoundSource *found)
{
    if (found->path)
        return NULL;
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s%s%s", folder, *folder && *rest != '/' ? "/" : "", rest));
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(error_tolerate(file_open_regular(path, &fd, &status)));
    // Files in /proc have no size, and may have no end.
    if (fd < 0 || !status.st_size || status.st_size > LARGEST_SOURCE)
        return NULL;
    if (!is_named && geteuid() == 0 && !(status.st_mode & S_IROTH)) {
        found->is_private = true;
        return NULL;
    }
    buffer_clear(&found->contents);
    Error *error = file_read_rest(fd, path, &found->contents);
    if (error)
        return error_tolerate(error);
    found->path = TAKE(path);
    found->modified = file_modified_ns(&status);
    return NULL;
}

// A moved tree keeps the end of each path, so ever shorter ends are tried in the user's folders.
Error *source_find_in_folders(const ObjectSearch *search, const char *name, FoundSource *found)
{
    for (const char *rest = name; rest && *rest && !found->path; rest = strchr(rest + 1, '/'))
        VECTOR_EACH (folder, &search->source_dirs)
            if (!strstr(rest, "../"))
                TRY(try_path(*folder, rest, true, found));
    return NULL;
}

Error *source_find(const ObjectSearch *search, const char *name, FoundSource *found)
{
    TRY(source_find_in_folders(search, name, found));
    if (search->sysroot)
        TRY(try_path(search->sysroot, name, false, found));
    return try_path("", name, false, found);
}
