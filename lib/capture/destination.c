#include "capture/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/place.h"

#define OLD_ENDING ".old"

static Error *cannot_write(const char *path, Error *cause)
{
    return error_advise(error_wrap(cause, "cannot write %s", path), "choose another place with -o");
}

// In a folder such as /tmp, only their owners may rename or replace files.
static Error *check_replaceable(const Place *place, const char *ending)
{
    AUTO_FREE char *name = NULL;
    TRY(memory_format(&name, "%s%s", place->name, ending));
    struct stat file, folder;
    if (fstatat(place->folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0)
        return NULL;
    uid_t user = geteuid();
    bool is_protected = user != 0 && file.st_uid != user && fstat(place->folder, &folder) == 0 &&
                        (folder.st_mode & S_ISVTX) && folder.st_uid != user;
    if (!is_protected && !S_ISDIR(file.st_mode))
        return NULL;
    return error_new("cannot replace %s%s, which is %s; choose another name with -o", place->path,
                     ending, is_protected ? "another user's" : "a folder");
}

static Error *open_draft(Destination *destination, const Place *place)
{
    // The renaming comes once the command runs, when a failure would cost the whole recording.
    if (place->status.st_mode) {
        TRY(check_replaceable(place, ""));
        TRY(check_replaceable(place, OLD_ENDING));
    }
    TRY(memory_format(&destination->path, "%s", place->path));
    AUTO_FREE char *stem = NULL;
    TRY(memory_format(&stem, "%s.", place->name));
    return cannot_write(place->path, draft_open(&destination->file, place->folder, stem, 0600));
}

// A regular file is replaced even if a descriptor names it, as it may be the one that is read.
static Error *find_place(Place *place, const char *path)
{
    TRY(place_find(place, path));
    if (!place->is_descriptor || !S_ISREG(place->status.st_mode))
        return NULL;
    AUTO_FREE char *real_path = realpath(path, NULL);
    struct stat meant = place->status;
    TRY(real_path ? place_find(place, real_path) : error_of_errno(errno));
    return place->status.st_ino == meant.st_ino && place->status.st_dev == meant.st_dev
               ? NULL
               : error_new("its file has been moved");
}

Error *destination_open(Destination *destination, const char *path)
{
    *destination = NO_DESTINATION;
    int *fd = &destination->file.fd;
    if (!path)
        return file_open_nameless(fd);
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return error_new("a trace is not for a terminal; redirect stdout, or use -o FILE");
        *fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return *fd < 0 ? cannot_write("standard output", error_of_errno(errno)) : NULL;
    }
    SCOPED(place_close) Place place = NO_PLACE;
    TRY(cannot_write(path, find_place(&place, path)));
    return place_is_stream(&place) ? cannot_write(path, place_open(&place, O_WRONLY, 0, fd))
                                   : open_draft(destination, &place);
}

// With a link, the name is never without a file; but not every file system has them.
static bool keep_as(int folder, const char *name, const char *old)
{
    if (faccessat(folder, name, F_OK, 0) != 0)
        return true;
    unlinkat(folder, old, 0);
    return linkat(folder, name, folder, old, 0) == 0 || renameat(folder, name, folder, old) == 0 ||
           errno == ENOENT;
}

Error *destination_commit(Destination *destination, bool keeps_old)
{
    Draft *draft = &destination->file;
    if (draft->folder < 0)
        return NULL;
    const char *name = path_base_name(destination->path);
    AUTO_FREE char *old = NULL;
    TRY(memory_format(&old, "%s" OLD_ENDING, destination->path));
    if (keeps_old && !keep_as(draft->folder, name, path_base_name(old)))
        return error_new("cannot move the earlier trace to %s: %s; choose another name with -o",
                         old, strerror(errno));
    return cannot_write(destination->path, draft_commit(draft, name));
}

Error *destination_explain(const char *path, Error *cause)
{
    if (!cause || error_code(cause) == ENOMEM)
        return cause;
    if (!path)
        return error_wrap(cause, "cannot write a temporary trace");
    Error *error =
        error_new("cannot write %s: %s; %s, or choose another place with -o",
                  strcmp(path, "-") == 0 ? "standard output" : path, error_message(cause),
                  error_code(cause) == EPIPE ? "keep its reader running" : "make room");
    error_free(cause);
    return error;
}

void destination_drop_draft(Destination *destination)
{
    draft_withdraw(&destination->file);
}

void destination_close(Destination *destination)
{
    draft_close(&destination->file);
    free(TAKE(destination->path));
}
