// Whether C++ may pass a class by copying its bytes. clang says so; for gcc it follows from the
// class's special members, by the rules of the Itanium C++ ABI.
#pragma once

#include <elfutils/libdw.h>

#include "object/prototype.h"

// `type` comes with what its members and bases imply, and gets is_pinned and may_be_pinned.
void dwarf_judge_class(Dwarf_Die *die, ValueType *type);
