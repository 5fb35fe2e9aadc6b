#include "capture/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

static Error *cannot_write(const char *path)
{
    return error_new("cannot write %s: %s; choose another place with -o", path, strerror(errno));
}

static Error *open_draft(Destination *destination, const char *path)
{
    TRY(memory_format(&destination->path, "%s", path));
    AUTO_FREE char *draft = NULL;
    TRY(memory_format(&draft, "%s.XXXXXX", path));
    destination->fd = mkostemp(draft, O_CLOEXEC); // mode 0600
    if (destination->fd < 0)
        return cannot_write(path);
    destination->draft = TAKE(draft);
    return NULL;
}

// In a folder such as /tmp, only their owners may rename or replace files.
static Error *check_replaceable(const char *path)
{
    struct stat file, folder;
    if (lstat(path, &file) != 0)
        return NULL;
    AUTO_FREE char *copy = NULL;
    TRY(memory_format(&copy, "%s", path));
    uid_t user = geteuid();
    bool is_protected = user != 0 && file.st_uid != user && stat(dirname(copy), &folder) == 0 &&
                        (folder.st_mode & S_ISVTX) && folder.st_uid != user;
    if (!is_protected && !S_ISDIR(file.st_mode))
        return NULL;
    return error_new("cannot replace %s, which is %s; choose another name with -o", path,
                     is_protected ? "another user's" : "a folder");
}

// The renaming comes once the command runs, when a failure would cost the whole recording.
static Error *open_replacement(Destination *destination, const char *path)
{
    AUTO_FREE char *old = NULL;
    TRY(memory_format(&old, "%s.old", path));
    TRY(check_replaceable(path));
    TRY(check_replaceable(old));
    return open_draft(destination, path);
}

Error *destination_open(Destination *destination, const char *path)
{
    *destination = (Destination){.fd = -1};
    if (!path)
        return file_open_nameless(&destination->fd);
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return error_new("a trace is not for a terminal; redirect stdout, or use -o FILE");
        destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        return destination->fd < 0 ? cannot_write("standard output") : NULL;
    }
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid != geteuid() &&
        status.st_uid != 0)
        return error_new("%s is another user's symbolic link; choose another place with -o", path);
    if (stat(path, &status) != 0)
        return open_draft(destination, path);
    if (S_ISREG(status.st_mode)) {
        AUTO_FREE char *real_path = realpath(path, NULL);
        return real_path ? open_replacement(destination, real_path) : cannot_write(path);
    }
    destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return destination->fd < 0 ? cannot_write(path) : NULL;
}

// With a link, the name is never without a file; but not every file system has them.
static bool keep_as(const char *path, const char *old)
{
    if (access(path, F_OK) != 0)
        return true;
    unlink(old);
    return link(path, old) == 0 || rename(path, old) == 0 || errno == ENOENT;
}

Error *destination_commit(Destination *destination, bool keeps_old)
{
    if (!destination->draft)
        return NULL;
    AUTO_FREE char *old = NULL;
    TRY(memory_format(&old, "%s.old", destination->path));
    if (keeps_old && !keep_as(destination->path, old))
        return error_new("cannot move the earlier trace to %s: %s; choose another name with -o",
                         old, strerror(errno));
    if (rename(destination->draft, destination->path) != 0)
        return cannot_write(destination->path);
    free(TAKE(destination->draft));
    return NULL;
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
    if (destination->draft)
        unlink(destination->draft);
    free(TAKE(destination->draft));
}

void destination_close(Destination *destination)
{
    file_close(&destination->fd);
    destination_drop_draft(destination);
    free(TAKE(destination->path));
}
