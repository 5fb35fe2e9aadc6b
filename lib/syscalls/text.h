// The arguments and results of system calls, as text. All input comes from the trace; what is
// appended is escaped, and on one line. values.h tells how they are stored.
#pragma once

#include "base/buffer.h"

void syscall_put_arguments(Bytes form, Bytes values, Buffer *out);

// Such as: -1 ENOENT (No such file or directory)
void syscall_put_result(Bytes form, Bytes values, Buffer *out);
