#include "object/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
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

static bool is_own(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

static bool may_hold_own_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0);
}

// Under sudo, HOME may be another user's: root must neither litter it nor trust what is in it.
static void make_own_folder(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || slash == path || access(path, F_OK) == 0)
        return;
    *slash = '\0';
    make_own_folder(path);
    bool may = may_hold_own_folder(path);
    *slash = '/';
    if (may)
        mkdir(path, 0700);
}

static Error *find_folder(bool create, char folder[PATH_MAX])
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_base = base && *base == '/';
    if (!size_limit() || (!has_base && !(home && *home == '/')) ||
        snprintf(folder, PATH_MAX, has_base ? "%s/dprof" : "%s/.cache/dprof",
                 has_base ? base : home) >= PATH_MAX)
        return error_new("there is no cache");
    if (create)
        make_own_folder(folder);
    struct stat status;
    if (lstat(folder, &status) != 0 || !is_own(folder) || status.st_uid != geteuid() ||
        (S_ISDIR(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH))))
        return error_new("%s is not this user's own folder", folder);
    return NULL;
}

// Whether make_own_folder would make the missing folder.
static bool could_make(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    struct stat status;
    for (char *slash; lstat(path, &status) != 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
    return strcmp(path, folder) != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           may_hold_own_folder(path) && access(path, W_OK | X_OK) == 0;
}

Error *cache_check(char **result)
{
    char folder[PATH_MAX] = "";
    Error *error = find_folder(false, folder);
    bool is_usable = error ? could_make(folder) : access(folder, W_OK | X_OK) == 0;
    error_free(error);
    if (!size_limit())
        return error_new("DPROF_CACHE_SIZE is 0; unset it");
    if (!*folder)
        return error_new("neither XDG_CACHE_HOME nor HOME is an absolute path; set one");
    if (!is_usable)
        return error_new("%s is not a folder that this user alone can write; set XDG_CACHE_HOME "
                         "to one that is",
                         folder);
    return memory_format(result, "%s", folder);
}

Error *cache_find(const char *name, char **result)
{
    char folder[PATH_MAX];
    TRY(find_folder(false, folder));
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s/%s", folder, name));
    const struct timespec used[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    if (utimensat(AT_FDCWD, path, used, 0) != 0 && errno != EROFS)
        return error_from_errno(errno, "%s", path);
    *result = TAKE(path);
    return NULL;
}

Error *cache_draft_begin(CacheDraft *draft, const char *name, uint64_t size)
{
    char folder[PATH_MAX];
    if (size > size_limit())
        return error_new("%s is too large for the cache", name);
    TRY(find_folder(true, folder));
    TRY(memory_format(&draft->final_path, "%s/%s", folder, name));
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s/draft-XXXXXX", folder));
    if ((draft->fd = mkostemp(path, O_CLOEXEC)) < 0)
        return error_from_errno(errno, "%s", path);
    draft->path = TAKE(path);
    return NULL;
}

typedef struct {
    uint64_t used, size;
    char name[NAME_MAX + 1];
} Entry;

static int newest_first(const void *left, const void *right)
{
    return COMPARE(((const Entry *)right)->used, ((const Entry *)left)->used);
}

static void folder_release(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

// The drafts of recorders that were killed age out like any entry.
static Error *trim(void)
{
    char path[PATH_MAX];
    TRY(find_folder(false, path));
    SCOPED(folder_release) DIR *folder = opendir(path);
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
    if (rename(draft->path, draft->final_path) != 0)
        return error_from_errno(errno, "%s", draft->final_path);
    free(TAKE(draft->path));
    return trim();
}

void cache_draft_free(CacheDraft *draft)
{
    file_close(&draft->fd);
    if (draft->path)
        unlink(draft->path);
    free(TAKE(draft->path));
    free(TAKE(draft->final_path));
}
