// Names the bare addresses in another tool's profile, from the files that it says were mapped.
//
// Add the mappings, then ask for a place for each address, then name them all at once.
#pragma once

#include "object/names.h"
#include "object/object.h"
#include "profile/profile.h"

typedef struct {
    uint64_t start, limit, file_offset;
    const char *path;
    BuildId build_id; // without one, the file is checked as far as the rest allows
    uint64_t inode;   // 0 unless this is a line of /proc/PID/maps
} BookMapping;

typedef struct {
    uint64_t offset, file; // of AddressBook.files, or NO_ID
} BookPlaceKey;

typedef struct {
    BookPlaceKey key;
    FrameSpan frames;
} BookPlace;

// Set the first four; the rest is zeroed.
typedef struct {
    Profile *profile;
    const ObjectSearch *search;
    bool with_lines;
    uint64_t written_unix_ns; // when the profile was, or 0: a later file is not the one that ran

    TABLE(struct BookFile) files;
    VECTOR(struct BookRange) ranges;
    bool is_sorted;
    TABLE(BookPlace) places;
    IdVector frames;
} AddressBook;

void address_book_free(AddressBook *book);

MUST_CHECK Error *address_book_map(AddressBook *book, const BookMapping *mapping);

// A caller's address must lie inside its call: give the return address less one.
MUST_CHECK Error *address_book_place(AddressBook *book, uint64_t address, uint32_t *place);

// The same in the given mapping, which this adds. For profiles of several address spaces.
MUST_CHECK Error *address_book_place_in(AddressBook *book, const BookMapping *mapping,
                                        uint64_t address, uint32_t *place);

// Adds the modules, functions and frames to the profile, and notes on files that are in doubt.
// An address in no mapping is [unknown]. It leaves profile_label_functions to the caller.
MUST_CHECK Error *address_book_name(AddressBook *book);

// After naming: the profile's frames at a place, outermost first.
static inline const uint32_t *address_book_frames(const AddressBook *book, uint32_t place,
                                                  uint32_t *count)
{
    *count = book->places.items[place].frames.count;
    return &book->frames.items[book->places.items[place].frames.first];
}

// Extends *stack by those frames.
MUST_CHECK Error *address_book_push(const AddressBook *book, uint32_t place, uint32_t *stack);
