// The calling convention of the CPU that dprof is built for.
#pragma once

#include "object/prototype.h"

// Sets the place of each parameter from the types, as far as those make it certain.
void convention_place(Prototype *prototype);

// The place of the argument of that index, in a function that takes only integers and floats, and
// no more floats than there are registers for.
ValuePlace convention_integer_place(uint64_t index);
ValuePlace convention_float_place(uint64_t index);

// Each gives PLACE_UNKNOWN for one that carries no argument.
ValuePlace convention_register_named(const char *name);
ValuePlace convention_register_numbered(uint64_t dwarf_number);

// The distance to the first argument on the stack from this register, if it is the frame pointer.
bool convention_arguments_above(uint64_t dwarf_number, int64_t *distance);

// Whether clang bases the frames of unoptimized functions on this register.
bool convention_is_plain_frame_base(uint64_t dwarf_number);

// Whether a long double can be passed there.
bool convention_takes_long_double(ValuePlace place);

// The bytes of a long double that count.
size_t convention_long_double_size(void);

// For an error's message.
const char *convention_register_names(void);
