// Which Debian package would bring a file's debug information.
#pragma once

#include "base/error.h"

// *name stays NULL where dpkg does not know the file. Release it with free(). This reads every
// package's list of files, which takes some tens of milliseconds.
MUST_CHECK Error *package_with_debug_file(const char *path, char **name);
