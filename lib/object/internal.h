// The inside of an Object, for the files of lib/object alone.
#pragma once

#include "object/addresses.h"
#include "object/cfi.h"
#include "object/elf_file.h"
#include "object/extents.h"

struct Object {
    ObjectIdentity identity; // its path is owned
    const ObjectSearch *search;
    ElfFile *binary;       // NULL where only the debug file was found
    ElfFile *debug;        // separate; see object_debug_file
    ElfFile *shared_debug; // that dwz moved information to
    bool debug_sought;
    char *rejected_debug; // why a debug file that was found is not used
    struct CfiTables *cfi;
    struct GoTable *go;
    bool go_sought;
    Extents extents;
    Addresses starts; // of symbols
    bool extents_read, starts_read, starts_complete;
};

// The separate debug file, sought on first use; NULL if there is none.
MUST_CHECK Error *object_debug_file(Object *object, ElfFile **file);

// Sets `shared_debug`, if `file` refers to one and it is found.
MUST_CHECK Error *object_shared_debug_file(Object *object, const ElfFile *file);

// The file with the given DWARF section, such as "info": the binary, the debug file, or NULL.
MUST_CHECK Error *object_file_with(Object *object, const char *section, ElfFile **file);

// Each fills in its member, on first use.
MUST_CHECK Error *object_read_extents(Object *object);
MUST_CHECK Error *object_read_starts(Object *object);

void cfi_tables_close(struct CfiTables *tables);
