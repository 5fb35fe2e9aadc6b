// The names of the constants that system calls take.
#pragma once

#include "base/buffer.h"

// Appends the value as its letter of a form says. Bits without a name are shown in hex.
void syscall_put_number(Buffer *out, int letter, uint64_t value);
