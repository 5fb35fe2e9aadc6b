#include "base/place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; // as in the kernel

static bool is_ours_or_roots(const struct stat *status)
{
    return status->st_uid == geteuid() || status->st_uid == 0;
}

static bool owner_is_trusted(const struct stat *status)
{
    // In a user namespace, the machine's root has another number.
    struct stat top;
    return is_ours_or_roots(status) || (stat("/", &top) == 0 && status->st_uid == top.st_uid);
}

// All users from outside a namespace share that number, so it proves nothing where anyone can add
// names. A container's /dev may be the machine's even if its top folder is not.
static bool name_is_trusted(const struct stat *status, int folder)
{
    struct stat holder, devices;
    if (is_ours_or_roots(status))
        return true;
    if (fstat(folder, &holder) != 0 || (holder.st_mode & S_IWOTH))
        return false;
    return owner_is_trusted(status) ||
           (stat("/dev", &devices) == 0 && devices.st_dev == holder.st_dev &&
            devices.st_ino == holder.st_ino);
}

// Where each user has a group of their own, files are usually writable by it.
static bool others_can_write(const struct stat *status)
{
    return (status->st_mode & S_IWOTH) ||
           ((status->st_mode & S_IWGRP) && status->st_gid != getegid() && status->st_gid != 0);
}

bool file_is_trusted(const struct stat *status)
{
    return owner_is_trusted(status) && !others_can_write(status);
}

// A name, opened without following it or acting on what it names.
typedef struct {
    int fd;
    struct stat status;
} Entry;

static void entry_close(Entry *entry)
{
    file_close(&entry->fd);
}

static bool entry_open(Entry *entry, int folder, const char *name, int flags)
{
    int fd = openat(folder, name, O_PATH | O_CLOEXEC | flags);
    if (fd < 0)
        return false;
    entry_close(entry);
    entry->fd = fd;
    return fstat(fd, &entry->status) == 0;
}

// Its links lead straight to an open file, which their text need not name.
static bool is_in_proc(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static Error *read_link(const Entry *link, unsigned *links_followed, char **target)
{
    if (++*links_followed > MOST_LINKS)
        return error_of_errno(ELOOP);
    TRY(ALLOCATE(target, PATH_MAX));
    return readlinkat(link->fd, "", *target, PATH_MAX - 1) < 0 ? error_of_errno(errno) : NULL;
}

static Error *refuse_link(const char *name)
{
    return error_with_code(EACCES, "%s is another user's symbolic link", name);
}

typedef struct {
    Entry at; // the folder that has been reached
    int flags;
    unsigned links_followed;
    char steered_by[NAME_MAX + 1]; // another user's link that was followed, if any
    uid_t steering_user;
} Walk;

static void walk_close(Walk *walk)
{
    entry_close(&walk->at);
}

static Error *walk_along(Walk *walk, const char *path, size_t size);

static Error *follow_to_folder(Walk *walk, const Entry *link, const char *name)
{
    bool is_trusted = name_is_trusted(&link->status, walk->at.fd);
    if (is_in_proc(link->fd)) {
        if (!is_trusted && strcmp(name, "self") != 0 && strcmp(name, "thread-self") != 0)
            return refuse_link(name);
        return entry_open(&walk->at, walk->at.fd, name, O_DIRECTORY) ? NULL : error_of_errno(errno);
    }
    AUTO_FREE char *target = NULL;
    TRY(read_link(link, &walk->links_followed, &target));
    int flags = walk->flags;
    walk->flags &= ~FOLDER_MAKE;
    TRY(walk_along(walk, target, strlen(target)));
    walk->flags = flags;
    if (is_trusted)
        return NULL;
    if (walk->at.status.st_uid != link->status.st_uid)
        return refuse_link(name);
    if (!*walk->steered_by) {
        snprintf(walk->steered_by, sizeof walk->steered_by, "%s", name);
        walk->steering_user = link->status.st_uid;
    }
    return NULL;
}

static bool must_avoid_others(const Walk *walk)
{
    return (walk->flags & FOLDER_PRIVATE) && geteuid() == 0;
}

static Error *refuse_shared(void)
{
    return error_with_code(EACCES, "another user can write to it, or to a folder above it");
}

static Error *step(Walk *walk, const char *name)
{
    // In a folder such as /tmp, others can add names but not replace them.
    const struct stat *here = &walk->at.status;
    if (must_avoid_others(walk) &&
        !(here->st_mode & S_ISVTX ? owner_is_trusted(here) : file_is_trusted(here)))
        return refuse_shared();
    SCOPED(entry_close) Entry next = {-1};
    // Only asking for a folder sets off an automatic mount.
    if (entry_open(&walk->at, walk->at.fd, name, O_NOFOLLOW | O_DIRECTORY))
        return NULL;
    if (errno == ENOENT && (walk->flags & FOLDER_MAKE) && mkdirat(walk->at.fd, name, 0700) != 0 &&
        errno != EEXIST)
        return error_of_errno(errno);
    if (!entry_open(&next, walk->at.fd, name, O_NOFOLLOW))
        return error_of_errno(errno);
    if (!S_ISLNK(next.status.st_mode))
        return entry_open(&walk->at, next.fd, ".", O_DIRECTORY) ? NULL : error_of_errno(errno);
    if (must_avoid_others(walk) && !name_is_trusted(&next.status, walk->at.fd))
        return refuse_link(name);
    return follow_to_folder(walk, &next, name);
}

// Follows the first `size` bytes of the path, from where the walk is or else the current folder.
static Error *walk_along(Walk *walk, const char *path, size_t size)
{
    if ((*path == '/' || walk->at.fd < 0) &&
        !entry_open(&walk->at, AT_FDCWD, *path == '/' ? "/" : ".", O_DIRECTORY))
        return error_of_errno(errno);
    AUTO_FREE char *names = NULL;
    TRY(memory_format(&names, "%.*s", (int)size, path));
    for (char *rest = names, *name; (name = strsep(&rest, "/"));)
        if (*name)
            TRY(step(walk, name));
    return NULL;
}

static Error *take_folder(Walk *walk, int *folder)
{
    if (*walk->steered_by && walk->at.status.st_uid != walk->steering_user)
        return refuse_link(walk->steered_by);
    *folder = walk->at.fd;
    walk->at.fd = -1;
    return NULL;
}

Error *folder_open(const char *path, int flags, int *folder)
{
    SCOPED(walk_close) Walk walk = {{-1}, flags};
    TRY(walk_along(&walk, path, strlen(path)));
    const struct stat *status = &walk.at.status;
    if ((flags & FOLDER_PRIVATE) &&
        (status->st_uid != geteuid() || (status->st_mode & (S_IWGRP | S_IWOTH))))
        return refuse_shared();
    return take_folder(&walk, folder);
}

DIR *folder_begin_listing(int folder)
{
    int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        file_close(&fd);
    return listing;
}

void folder_end_listing(DIR **listing)
{
    if (*listing)
        closedir(TAKE(*listing));
}

// Goes on from the place's folder along `path`, and sets *target if that ends at a link.
static Error *approach(Walk *walk, Place *place, const char *path, char **target)
{
    AUTO_FREE char *before = TAKE(place->path);
    int kept = before && *path != '/' ? (int)(place->name - before) : 0;
    TRY(memory_format(&place->path, "%.*s%s", kept, before ? before : "", path));
    place->name = path_base_name(place->path);
    TRY(walk_along(walk, path, (size_t)(path_base_name(path) - path)));
    if (!*place->name)
        return error_of_errno(*path ? EISDIR : ENOENT);
    SCOPED(entry_close) Entry end = {-1};
    if (!entry_open(&end, walk->at.fd, place->name, O_NOFOLLOW))
        return errno == ENOENT ? NULL : error_of_errno(errno);
    if (S_ISLNK(end.status.st_mode)) {
        if (!name_is_trusted(&end.status, walk->at.fd))
            return refuse_link(place->name);
        place->is_descriptor = is_in_proc(end.fd);
        if (!place->is_descriptor)
            return read_link(&end, &walk->links_followed, target);
        if (!entry_open(&end, walk->at.fd, place->name, 0))
            return error_of_errno(errno);
    }
    place->status = end.status;
    return S_ISDIR(end.status.st_mode) ? error_of_errno(EISDIR) : NULL;
}

Error *place_find(Place *place, const char *path)
{
    place_close(place);
    SCOPED(walk_close) Walk walk = {{-1}};
    AUTO_FREE char *target = NULL;
    TRY(approach(&walk, place, path, &target));
    while (target) {
        AUTO_FREE char *next = TAKE(target);
        TRY(approach(&walk, place, next, &target));
    }
    return take_folder(&walk, &place->folder);
}

void place_close(Place *place)
{
    file_close(&place->folder);
    free(place->path);
    *place = NO_PLACE;
}

bool place_is_stream(const Place *place)
{
    return place->is_descriptor || (place->status.st_mode && !S_ISREG(place->status.st_mode));
}

// Only root can make a device, whoever has it now.
static Error *check_usable(const Place *place, const struct stat *status)
{
    if (place->is_descriptor || !(S_ISREG(status->st_mode) || S_ISFIFO(status->st_mode)))
        return NULL;
    if (!name_is_trusted(status, place->folder))
        return error_with_code(EACCES, "it is another user's");
    return status->st_nlink > 1
               ? error_with_code(EACCES, "it has a second name, and anyone may have made this one")
               : NULL;
}

Error *place_open(const Place *place, int flags, mode_t mode, int *fd)
{
    // Before, as opening a FIFO waits; and after, as the name may mean another file by now.
    TRY(check_usable(place, &place->status));
    flags = place->is_descriptor ? flags : (flags & ~O_TRUNC) | O_NOFOLLOW;
    *fd = openat(place->folder, place->name, flags | O_CLOEXEC | O_NOCTTY, mode);
    if (*fd < 0)
        return error_of_errno(errno);
    struct stat status;
    Error *error = fstat(*fd, &status) == 0 ? check_usable(place, &status) : error_of_errno(errno);
    if (error)
        file_close(fd);
    return error;
}
