// Where a path leads, found so that another user cannot steer it. Whatever dprof writes or removes
// under a name goes through here.
//
// A path is followed one part at a time, and the result is a descriptor of the folder, so nothing
// that is renamed afterwards matters. Another user's symbolic link is followed only to a folder of
// that same user, where they could have written anyway.
//
// An error has an errno value, and as its message only the cause: callers add what they wanted to
// do, and the remedy.
#pragma once

#include <dirent.h>

#include "base/file.h"

// Whether nobody else can change it.
bool file_is_trusted(const struct stat *status);

enum {
    FOLDER_MAKE = 1, // with those above it, for this user alone
    // For a folder whose contents are believed, or that is used by its path afterwards: it must be
    // this user's alone. For root nobody else may be able to replace a folder above it either,
    // which under sudo keeps it out of the user's home.
    FOLDER_PRIVATE = 2,
};

// The descriptor serves only to name files in it.
MUST_CHECK Error *folder_open(const char *path, int flags, int *folder);

// NULL, with errno set, if it cannot be listed.
DIR *folder_begin_listing(int folder);
void folder_end_listing(DIR **listing);

// A name in a folder. Start from NO_PLACE.
typedef struct {
    int folder;
    char *path;         // with the links at its end followed; for messages
    const char *name;   // the end of `path`
    struct stat status; // zeroed if nothing has the name
    bool is_descriptor; // as /dev/stdout is: the file cannot be replaced here, only opened
} Place;

#define NO_PLACE ((Place){.folder = -1})

// The folder must exist.
MUST_CHECK Error *place_find(Place *place, const char *path);
void place_close(Place *place);

// Whether something is there that takes bytes as it is, such as a device, and is not replaced.
bool place_is_stream(const Place *place);

// As open(2), but refuses another user's file or FIFO, and a file that has a second name. O_TRUNC
// holds only for a descriptor.
MUST_CHECK Error *place_open(const Place *place, int flags, mode_t mode, int *fd);
