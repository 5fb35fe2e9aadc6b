// Descriptors and paths.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/units.h"

// Closes *fd unless it is negative, and sets it to -1.
#define AUTO_CLOSE SCOPED(file_close)
void file_close(int *fd);

// Opens for reading, and refuses anything but a regular file: a path out of a trace or a target
// may name a FIFO or a device, where even opening blocks or acts.
MUST_CHECK Error *file_open_regular(const char *path, int *fd, struct stat *status);

// For whatever opens a file by name, where there is only a descriptor.
ShortText file_path_of(int fd);

// Opens for reading the very file that was located with O_PATH, as open(2) does.
int file_reopen(int located);

// A temporary file for reading and writing: in $TMPDIR, or failing that in memory.
MUST_CHECK Error *file_open_nameless(int *fd);

// Appends the whole file, which may be one of /proc's, with no size.
MUST_CHECK Error *file_read_all(const char *path, Buffer *contents);
// The same for one that is open; `path` is for the message.
MUST_CHECK Error *file_read_rest(int fd, const char *path, Buffer *contents);

// The number in a one-line file of /proc or /sys, or `fallback`.
long file_read_number(const char *path, long fallback);

// The error has the errno value and no file name.
MUST_CHECK Error *file_write_all(int fd, Bytes bytes);

uint64_t file_modified_ns(const struct stat *status);

// What follows the last slash.
const char *path_base_name(const char *path);

// Removes "." and "name/.." parts and doubled slashes, in place, without looking at the disk.
void path_normalize(char *path);
