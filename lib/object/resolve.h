// Names addresses in an object, from all that it and its debug file can tell.
#pragma once

#include "object/addresses.h"
#include "object/names.h"
#include "object/object.h"

// Fills `names` with one place for each address, each with at least one frame. Without
// `with_lines`, no DWARF is read. Damage costs names and leaves a warning, but is no error.
MUST_CHECK Error *object_resolve(Object *object, const Addresses *addresses, bool with_lines,
                                 Names *names);
