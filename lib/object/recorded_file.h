// Finds the very program or library that was recorded. One that is of another build is never used.
#pragma once

#include "object/elf_file.h"

// It looks under the sysroot, at the recorded path, in the cache, in the debug folders, and then
// asks debuginfod. *file must start as NULL. The error says what became of the file at its path.
MUST_CHECK Error *recorded_file_open(const ObjectIdentity *identity, const ObjectSearch *search,
                                     ElfFile **file);
