// The prototypes of common functions of the C library, for which there is seldom any DWARF.
#pragma once

#include "object/prototype.h"

// False, with the prototype untouched, for a function that is not listed.
bool libc_prototype(const char *symbol, Prototype *prototype);

// Whether the library of that file name gives those functions their standard meaning.
bool libc_is_in(const char *library);
