#include "cmd/agent/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/hash_index.h"
#include "base/place.h"
#include "cmd/agent/log.h"
#include "formats/trace/folder.h"
#include "replay/pack.h"

#define DRAFT_PREFIX ".dprof-draft-"

static const uint64_t DEFAULT_MAX_AGE = NS_PER_SECOND * 3600 * 24 * 7;
static const uint64_t DEFAULT_MAX_SIZE = UINT64_C(1) << 30;
// A draft that has not grown for this long has lost its writer.
static const uint64_t DRAFT_LIFE = NS_PER_SECOND * 3600;
static const uint64_t FAR_AHEAD = NS_PER_SECOND * 3600 * 24;

static Error *parse_size(const Option *option, const char *text, void *field)
{
    TRY(units_parse_size(text, field));
    return *(uint64_t *)field ? NULL : error_new("the size is zero; write one like 500M or 2G");
}

const Option folder_options[] = {
    {"trace-dir", 0, "DIR", "keep each window in this folder, for 'dprof report -i DIR'",
     option_text, offsetof(FolderOptions, path)},
    {"max-age", 0, "TIME", "delete the folder's traces at this age (default: 7d)", option_duration,
     offsetof(FolderOptions, max_age)},
    {"max-size", 0, "SIZE", "delete the oldest when they take more than this (default: 1G)",
     parse_size, offsetof(FolderOptions, max_size)},
    {0},
};

Error *folder_settle_options(FolderOptions *options)
{
    if (!options->path && (options->max_age || options->max_size))
        return error_new("--%s limits a folder of traces; name one with --trace-dir",
                         options->max_age ? "max-age" : "max-size");
    if (options->path) {
        options->max_age = options->max_age ?: DEFAULT_MAX_AGE;
        options->max_size = options->max_size ?: DEFAULT_MAX_SIZE;
    }
    return NULL;
}

Folder folder_for_recording(const FolderOptions *options)
{
    uint64_t seed[] = {clock_ns(CLOCK_REALTIME), clock_ns(CLOCK_MONOTONIC), (uint64_t)getpid()};
    return (Folder){options, (uint32_t)hash_bytes(seed, sizeof seed)};
}

static bool is_lack_of_room(int code)
{
    return code == ENOSPC || code == EDQUOT;
}

static Error *cannot_write(const char *folder, Error *cause)
{
    bool is_full = cause && is_lack_of_room(error_code(cause));
    return error_advise(error_wrap(cause, "cannot keep traces in %s", folder),
                        is_full ? "make room, or lower --max-size"
                                : "name a folder that this user can write to with --trace-dir");
}

// No reader takes it for a trace.
static Error *begin_draft(Draft *draft, const char *path)
{
    AUTO_CLOSE int folder = -1;
    TRY(cannot_write(path, folder_open(path, FOLDER_MAKE, &folder)));
    return cannot_write(path, draft_open(draft, folder, DRAFT_PREFIX, 0600));
}

Error *folder_prepare(const FolderOptions *options)
{
    SCOPED(draft_close) Draft draft = NO_DRAFT;
    return begin_draft(&draft, options->path);
}

static Error *pack_window(const Window *window, const char *folder, int out)
{
    object_survive_truncation();
    SCOPED(profile_free) Profile profile = {0};
    TRY(profile_init(&profile));
    PackSummary summary;
    Error *error =
        replay_pack(file_path_of(window->fd).text, &(ReplayOptions){0}, out, &profile, &summary);
    int code = error ? error_code(error) : 0;
    if (is_lack_of_room(code) || code == EFBIG || code == EIO) {
        error_free(error);
        return cannot_write(folder, error_of_errno(code));
    }
    VECTOR_EACH (note, &profile.notes)
        log_message(LEVEL_DEBUG, "%s", profile_text(&profile, note->text));
    return error;
}

static Error *write_window(const char *folder, const Window *window, const char *name, int *kept)
{
    SCOPED(draft_close) Draft draft = NO_DRAFT;
    TRY(begin_draft(&draft, folder));
    TRY(pack_window(window, folder, draft.fd));
    TRY(cannot_write(folder, fdatasync(draft.fd) == 0 ? draft_commit(&draft, name)
                                                      : error_of_errno(errno)));
    log_message(LEVEL_INFO, "wrote %s/%s", folder, name);
    lseek(draft.fd, 0, SEEK_SET);
    *kept = draft.fd;
    draft.fd = -1;
    return NULL;
}

// The name alone is not enough: a link, a folder or another user's file is not ours to delete.
static bool is_own_file(DIR *folder, const char *name, struct stat *status)
{
    return fstatat(dirfd(folder), name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status->st_mode) && status->st_uid == geteuid();
}

static void delete_file(DIR *folder, const char *path, const char *name)
{
    if (unlinkat(dirfd(folder), name, 0) == 0)
        log_message(LEVEL_DEBUG, "deleted %s/%s", path, name);
    else if (errno != ENOENT) // another agent may have come first
        log_message(LEVEL_WARNING, "cannot delete %s/%s: %s", path, name, strerror(errno));
}

static void delete_stale_drafts(DIR *folder, const char *path, uint64_t now)
{
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fnmatch(DRAFT_PREFIX "??????", entry->d_name, 0) == 0 &&
            is_own_file(folder, entry->d_name, &status) &&
            file_modified_ns(&status) + DRAFT_LIFE < now)
            delete_file(folder, path, entry->d_name);
}

typedef struct {
    uint64_t size, on_disk; // of the traces that stay
    size_t deleted;
} Tally;

// Traces from a clock that ran far ahead go first, or they would crowd out every new one.
static Error *rotate(const FolderOptions *options, uint64_t max_size, const char *newest,
                     Tally *tally)
{
    AUTO_VECTOR FolderFiles files = {0};
    TRY(folder_list(options->path, &files));
    AUTO_CLOSE int fd = -1;
    TRY(error_wrap(folder_open(options->path, 0, &fd), "cannot list %s", options->path));
    SCOPED(folder_end_listing) DIR *folder = folder_begin_listing(fd);
    if (!folder)
        return error_from_errno(errno, "cannot list %s", options->path);
    uint64_t now = clock_ns(CLOCK_REALTIME), size = 0;
    delete_stale_drafts(folder, options->path, now);
    size_t credible = files.count;
    while (credible && files.items[credible - 1].start > now + FAR_AHEAD)
        credible--;
    *tally = (Tally){0};
    for (size_t i = files.count; i-- > 0;) {
        const FolderFile *file = &files.items[(credible + i) % files.count];
        struct stat status;
        if (!is_own_file(folder, file->name, &status))
            continue;
        size += (uint64_t)status.st_size;
        bool is_due = size > max_size || file->end + options->max_age < now;
        if (is_due && strcmp(file->name, newest) != 0) {
            delete_file(folder, options->path, file->name);
            tally->deleted++;
        } else {
            tally->size += (uint64_t)status.st_size;
            tally->on_disk += (uint64_t)status.st_blocks * S_BLKSIZE;
        }
    }
    return NULL;
}

static bool takes_most_of_disk(const char *folder, uint64_t size)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks && size > disk.f_blocks * disk.f_frsize / 2;
}

// Where something else has filled the disk, the traces stay: they may tell what it was.
static bool make_room(const FolderOptions *options, const char *newest)
{
    enum { PARTS = 10 };
    Tally tally;
    if (log_failure(LEVEL_DEBUG, rotate(options, options->max_size, newest, &tally)))
        return false;
    if (tally.deleted || !takes_most_of_disk(options->path, tally.on_disk))
        return tally.deleted;
    if (log_failure(LEVEL_DEBUG, rotate(options, tally.size / PARTS * (PARTS - 1), newest, &tally)))
        return false;
    log_message(LEVEL_WARNING,
                "the traces in %s have filled its disk, so the oldest %zu went early; lower "
                "--max-size, or give them a larger disk",
                options->path, tally.deleted);
    return true;
}

Error *folder_keep(const Folder *folder, const Window *window, int *kept)
{
    const FolderOptions *options = folder->options;
    FolderFile file = folder_file_for(window->start_unix_ns, window->end_unix_ns, folder->recorder);
    Error *error = write_window(options->path, window, file.name, kept);
    if (error && is_lack_of_room(error_code(error)) && make_room(options, file.name)) {
        error_free(error);
        error = write_window(options->path, window, file.name, kept);
    }
    log_failure(error ? LEVEL_DEBUG : LEVEL_WARNING,
                rotate(options, options->max_size, file.name, &(Tally){0}));
    return error;
}
