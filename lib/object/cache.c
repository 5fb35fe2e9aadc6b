#include "object/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/place.h"
#include "base/units.h"

static const uint64_t USUAL_LIMIT = UINT64_C(2) << 30;

static uint64_t size_limit(void)
{
    const char *setting = getenv("DPROF_CACHE_SIZE");
    uint64_t limit = USUAL_LIMIT;
    Error *error = setting ? units_parse_size(setting, &limit) : NULL;
    error_free(error);
    return error ? USUAL_LIMIT : limit;
}

static Error *name_folder(char path[PATH_MAX])
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_base = base && *base == '/';
    if (!size_limit())
        return error_new("DPROF_CACHE_SIZE is 0; unset it");
    if ((!has_base && !(home && *home == '/')) ||
        snprintf(path, PATH_MAX, has_base ? "%s/dprof" : "%s/.cache/dprof",
                 has_base ? base : home) >= PATH_MAX)
        return error_new("neither XDG_CACHE_HOME nor HOME is an absolute path; set one");
    return NULL;
}

static Error *open_folder(int flags, char path[PATH_MAX], int *folder)
{
    TRY(name_folder(path));
    return folder_open(path, FOLDER_PRIVATE | flags, folder);
}

// Whether the nearest folder above it that exists can be written to.
static bool could_make(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    struct stat status;
    for (char *slash; lstat(path, &status) != 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
    return strcmp(path, folder) != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           access(path, W_OK | X_OK) == 0;
}

Error *cache_check(char **result)
{
    char path[PATH_MAX];
    TRY(name_folder(path));
    AUTO_CLOSE int folder = -1;
    Error *error = open_folder(0, path, &folder);
    bool is_usable =
        error ? error_code(error) == ENOENT && could_make(path) : access(path, W_OK | X_OK) == 0;
    error_free(error);
    if (!is_usable)
        return error_new("%s is not a folder that this user alone can write; set XDG_CACHE_HOME "
                         "to one that is",
                         path);
    return memory_format(result, "%s", path);
}

Error *cache_find(const char *name, char **result)
{
    char path[PATH_MAX];
    AUTO_CLOSE int folder = -1;
    TRY(open_folder(0, path, &folder));
    const struct timespec used[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    if (utimensat(folder, name, used, AT_SYMLINK_NOFOLLOW) != 0 && errno != EROFS)
        return error_from_errno(errno, "%s/%s", path, name);
    return memory_format(result, "%s/%s", path, name);
}

Error *cache_draft_begin(CacheDraft *draft, const char *name, uint64_t size)
{
    if (size > size_limit())
        return error_new("%s is too large for the cache", name);
    char path[PATH_MAX];
    AUTO_CLOSE int folder = -1;
    TRY(open_folder(FOLDER_MAKE, path, &folder));
    TRY(memory_format(&draft->name, "%s", name));
    return draft_open(&draft->file, folder, "draft-", 0600);
}

typedef struct {
    uint64_t used, size;
    char name[NAME_MAX + 1];
} Entry;

static int newest_first(const void *left, const void *right)
{
    return COMPARE(((const Entry *)right)->used, ((const Entry *)left)->used);
}

// The drafts of recorders that were killed age out like any entry.
static Error *trim(void)
{
    char path[PATH_MAX];
    AUTO_CLOSE int fd = -1;
    TRY(open_folder(0, path, &fd));
    SCOPED(folder_end_listing) DIR *folder = folder_begin_listing(fd);
    AUTO_VECTOR VECTOR(Entry) entries = {0};
    for (const struct dirent *found; folder && (found = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        Entry entry = {file_modified_ns(&status), (uint64_t)status.st_size};
        snprintf(entry.name, sizeof entry.name, "%s", found->d_name);
        TRY(vector_push(&entries, entry));
    }
    vector_sort(&entries, newest_first);
    uint64_t total = 0, limit = size_limit();
    VECTOR_EACH (entry, &entries)
        if ((total += entry->size) > limit)
            unlinkat(dirfd(folder), entry->name, 0);
    return NULL;
}

Error *cache_draft_commit(CacheDraft *draft)
{
    TRY(draft_commit(&draft->file, draft->name));
    return trim();
}

void cache_draft_free(CacheDraft *draft)
{
    draft_close(&draft->file);
    free(TAKE(draft->name));
}
