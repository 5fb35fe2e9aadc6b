// The distinct things that processes map as code, each opened once however often it is mapped.
#pragma once

#include "base/strings.h"
#include "base/table.h"
#include "object/object.h"

typedef enum { IMAGE_PROGRAM, IMAGE_LIBRARY, IMAGE_GENERATED } ImageKind;

typedef struct Image {
    uint32_t id;     // it may pass to another after images_sweep
    uint64_t serial; // which this never does
    ImageKind kind;
    const char *path; // as the target saw it
    BuildId build_id;
    uint64_t size, modified; // of the file, which tell it apart after it is closed too
    bool is_runtime;         // dprof's own library
    // NULL if the file could not be had or is no longer used, and for generated code.
    Object *object;
    bool is_in_use; // since space_close_unused last looked
    bool is_idle;   // it was not, when that looked
    bool is_kept;   // from the next sweep
    bool is_vacant; // it was swept
    // Of generated code:
    uint32_t pid;
    uint64_t process_start;
    const char *dump_path; // of its jitdump file, or NULL
    struct Image *parent;  // that of the process it was forked from, or NULL
    // For the user of the images to note under what id, and when, it last wrote this one out.
    uint32_t written_id, written_in;
    struct {
        uint32_t pid;
        uint64_t start, size, offset;
    } written_place; // and at which mapping
} Image;

// One executable mapping, as the kernel reports it.
typedef struct {
    uint32_t pid;
    uint64_t start, size, offset;
    const char *path;
    BuildId build_id; // if the kernel gave one
    uint64_t inode;   // otherwise
    uint64_t time;    // when it was made; 0 if it is known to exist now
} MappingEvent;

typedef struct {
    BuildId build_id;
    uint64_t path; // a StringId
    uint64_t inode, modified;
} ImageKey;

typedef struct {
    ImageKey key;
    Image *image;
} ImageEntry;

// Zeroed is empty.
typedef struct {
    VECTOR(Image *) all; // by id
    IdVector vacant;
    uint64_t next_serial, cgo_count; // of all that were ever added
    TABLE(ImageEntry) files;
    Strings paths;
    ObjectSearch search;
} Images;

void images_free(Images *images);

// The image behind a mapping, or NULL if it is not of a file with code: generated code, then.
MUST_CHECK Error *images_find(Images *images, const MappingEvent *event, bool is_program,
                              Image **image);

// A new image, for all the generated code of one process.
MUST_CHECK Error *images_add_generated(Images *images, uint32_t pid, uint64_t process_start,
                                       Image **image);

// A runtime announces its jitdump file by mapping it. This notes it if the mapping is such a one.
MUST_CHECK Error *images_note_dump(Images *images, Image *generated, const MappingEvent *event);

static inline size_t images_count(const Images *images)
{
    return images->all.count - images->vacant.count;
}

static inline bool image_is_unmapped(const Image *image)
{
    return image->is_idle && !image->is_in_use;
}

// Takes NULL too.
void image_keep(Image *image);

// Frees those that are unmapped and closed, unless they were kept since the last time. It moves
// every path.
MUST_CHECK Error *images_sweep(Images *images);
