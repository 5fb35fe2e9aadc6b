// The functions that an object offers to others.
#pragma once

#include "object/object.h"

// Whether other objects can get a function of that name from this one.
bool object_exports(const Object *object, const char *symbol);

// Its address; 0 if there is none, or if it is only chosen at load time.
uint64_t object_exported_function(const Object *object, const char *symbol);
