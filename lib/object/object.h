// A program or library: its ELF file, and the separate debug file if it has one.
//
// An "offset" is a position in the file, which is what a trace holds; an "address" is the one
// that the linker gave. An object is for one thread at a time.
#pragma once

#include "object/build_id.h"

typedef struct Object Object;

// Where to look, beyond the usual places. Zeroed is fine. It must outlive the objects.
typedef struct {
    TextList debug_dirs, source_dirs;
    const char *sysroot;
    struct Fetcher *fetcher; // the last resort; may be NULL
    bool names_packages;     // in advice, which takes time
} ObjectSearch;

// Ends the advice "name a copy's ".
#define OBJECT_COPY_OPTIONS "folder with --debug-dir, or its root folder with --sysroot"

// An executable segment.
typedef struct {
    uint64_t offset, size, address;
} CodeRange;

enum { MOST_CODE_RANGES = 8 };

// What a recording keeps of an object, to know it again.
typedef struct ObjectIdentity {
    const char *path;
    BuildId build_id;
    uint64_t size, modified;
    size_t range_count;
    CodeRange ranges[MOST_CODE_RANGES];
    Bytes image;                           // the file itself, where none is on disk
    Bytes debug_image, shared_debug_image; // likewise
} ObjectIdentity;

// The file that is open on `fd`, which this takes over. `path` is where the target saw it.
MUST_CHECK Error *object_from_fd(int fd, const char *path, const ObjectSearch *search,
                                 Object **object);

// Finds the very file that was recorded, or else its debug file. The error says what became of it.
MUST_CHECK Error *object_find(const ObjectIdentity *identity, const ObjectSearch *search,
                              Object **object);
void object_close(Object *object);

// A scope guard.
void object_release(Object **object);

const ObjectIdentity *object_identity(const Object *object);
uint64_t object_entry(const Object *object);

// False once the file has been replaced in place by another, after which its contents mean nothing.
bool object_is_intact(const Object *object);

// Reading a file that is cut short while it is mapped raises SIGBUS. After this, the missing part
// reads as zeros instead, and so as damage. It sets a handler for the whole process.
void object_survive_truncation(void);

// False for an offset outside the code.
bool object_address_of(const Object *object, uint64_t offset, uint64_t *address);

// Whether its code is for another kind of CPU than this program, which cannot read it then.
bool object_is_foreign(const Object *object);

// The machine code or data from `address` to the end of its segment; empty if it is not at hand.
Bytes object_code(const Object *object, uint64_t address);

// As linked; 0 if there is no such section with contents.
uint64_t object_section_address(const Object *object, const char *name);

// The whole files, each empty if there is none. They last as long as the object.
typedef struct {
    Bytes binary, debug, shared_debug;
} ObjectFiles;

// Call it before anything reads the object's debug information, which changes it in memory.
MUST_CHECK Error *object_files(Object *object, ObjectFiles *files);
