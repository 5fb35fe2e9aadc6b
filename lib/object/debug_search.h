// Finds separate debug files. One that is of another build is never used.
#pragma once

#include "object/internal.h"

// Sets object->debug, if a file is found by build ID or by .gnu_debuglink.
MUST_CHECK Error *debug_search_separate(Object *object);

// The file that dwz moved shared information to, as `file` names it; NULL if none is found.
MUST_CHECK Error *debug_search_shared(const Object *object, const ElfFile *file, ElfFile **shared);
