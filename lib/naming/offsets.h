// Names a sorted batch of offsets in the file of a program or library: one place for each.
#pragma once

#include "object/addresses.h"
#include "object/names.h"
#include "object/object.h"

MUST_CHECK Error *name_offsets(Object *object, const Addresses *offsets, bool with_lines,
                               Names *names);

// For a file that is not at hand. It takes over the reason, which becomes the advice.
MUST_CHECK Error *name_missing_offsets(const char *path, const Addresses *offsets, Error *reason,
                                       Names *names);
