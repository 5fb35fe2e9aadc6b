// Where libdprof.so is, and how a command comes to load it.
#pragma once

#include "base/error.h"

// Beside this program, as in the build tree, or in the lib folder beside its bin. Free the path.
MUST_CHECK Error *runtime_file_find(char **path);

// LD_PRELOAD with the runtime before what it holds already. Free the text.
MUST_CHECK Error *runtime_file_preload_setting(const char *path, char **setting);
