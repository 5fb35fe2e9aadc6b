#include "naming/address_book.h"

#include "base/file.h"
#include "base/parallel.h"
#include "naming/listed_file.h"
#include "naming/offsets.h"
#include "naming/transfer.h"

enum { MOST_FILES_IN_NOTE = 3 };

typedef struct {
    BuildId build_id;
    StringId path;
} FileKey;

typedef struct BookFile {
    FileKey key;
    ListedFile listed;
    Module module;
    ObjectIdentity identity;
    IdVector places; // in the order of their offsets
    Names names;
    bool is_in_doubt;
} BookFile;

typedef struct BookRange {
    uint64_t start, limit, file_offset;
    uint32_t file;
} BookRange;

void address_book_free(AddressBook *book)
{
    VECTOR_EACH (file, &book->files) {
        vector_free(&file->places);
        names_free(&file->names);
    }
    table_free(&book->files);
    vector_free(&book->ranges);
    table_free(&book->places);
    vector_free(&book->frames);
}

static Error *add_file(AddressBook *book, const BookMapping *mapping, uint32_t *id)
{
    FileKey key = {mapping->build_id};
    TRY(strings_add(&book->profile->strings, mapping->path, &key.path));
    TRY(table_intern(&book->files, &key, id));
    BookFile *file = &book->files.items[*id];
    if (!file->listed.path) {
        const char *path = profile_text(book->profile, key.path);
        bool is_library = listed_file_kind(path, false) != MODULE_PROGRAM;
        file->module = (Module){is_library ? MODULE_LIBRARY : MODULE_PROGRAM, key.path,
                                .start = mapping->start, .limit = mapping->limit,
                                .file_offset = mapping->file_offset};
        file->listed = (ListedFile){path, key.build_id, mapping->inode,
                                    .listed_unix_ns = book->written_unix_ns};
    }
    if (mapping->start - mapping->file_offset == file->module.start - file->module.file_offset)
        file->module.limit = LARGER(file->module.limit, mapping->limit);
    uint64_t end = mapping->file_offset + (mapping->limit - mapping->start);
    file->listed.code_end = LARGER(file->listed.code_end, end);
    return NULL;
}

Error *address_book_map(AddressBook *book, const BookMapping *mapping)
{
    BookRange range = {mapping->start, mapping->limit, mapping->file_offset};
    TRY(add_file(book, mapping, &range.file));
    book->is_sorted = false;
    return vector_push(&book->ranges, range);
}

Error *address_book_place(AddressBook *book, uint64_t address, uint32_t *place)
{
    if (!book->is_sorted)
        vector_sort(&book->ranges, addresses_compare);
    book->is_sorted = true;
    size_t before = vector_count_up_to(&book->ranges, start, address);
    const BookRange *range = before ? &book->ranges.items[before - 1] : NULL;
    BookPlaceKey key = {0, NO_ID};
    if (range && address < range->limit)
        key = (BookPlaceKey){address - range->start + range->file_offset, range->file};
    return table_intern(&book->places, &key, place);
}

Error *address_book_place_in(AddressBook *book, const BookMapping *mapping, uint64_t address,
                             uint32_t *place)
{
    uint32_t file;
    TRY(add_file(book, mapping, &file));
    BookPlaceKey key = {address - mapping->start + mapping->file_offset, file};
    return table_intern(&book->places, &key, place);
}

static int by_offset(const void *left, const void *right, void *context)
{
    const BookPlace *places = context;
    return COMPARE(places[*(const uint32_t *)left].key.offset,
                   places[*(const uint32_t *)right].key.offset);
}

static Error *name_file(void *context, size_t index)
{
    const AddressBook *book = context;
    BookFile *file = &book->files.items[index];
    if (!file->places.count)
        return NULL;
    vector_sort_with(&file->places, by_offset, book->places.items);
    AUTO_VECTOR Addresses offsets = {0};
    VECTOR_EACH (place, &file->places)
        TRY(vector_push(&offsets, book->places.items[*place].key.offset));

    SCOPED(object_release) Object *object = NULL;
    Error *missing = listed_file_open(&file->listed, book->search, &object, &file->is_in_doubt);
    file->identity =
        missing ? (ObjectIdentity){.build_id = file->key.build_id} : *object_identity(object);
    file->identity.path = file->listed.path;
    return missing ? name_missing_offsets(file->listed.path, &offsets, missing, &file->names)
                   : name_offsets(object, &offsets, book->with_lines, &file->names);
}

static Error *transfer_file(AddressBook *book, BookFile *file)
{
    Module module = file->module;
    module.identity = &file->identity;
    TRY(strings_add(&book->profile->strings, build_id_text(&file->identity.build_id).text,
                    &module.build_id));
    SCOPED(transfer_free) Transfer transfer = {0};
    TRY(transfer_start(&transfer, book->profile, &file->names, module));
    for (size_t i = 0; i < file->places.count; i++) {
        BookPlace *place = &book->places.items[file->places.items[i]];
        place->frames =
            (FrameSpan){(uint32_t)book->frames.count, file->names.places.items[i].count};
        TRY(transfer_place(&transfer, i, place->key.offset, &book->frames));
    }
    return NULL;
}

// A file that holds only callers would not come up in the notes on unnamed functions.
static Error *add_notes(const AddressBook *book)
{
    SCOPED(buffer_free) Buffer doubted = {0};
    size_t doubted_count = 0, missing_count = 0;
    VECTOR_EACH (file, &book->files) {
        if (file->is_in_doubt && doubted_count++ < MOST_FILES_IN_NOTE)
            buffer_put_format(&doubted, "%s%s", buffer_size(&doubted) ? ", " : "",
                              path_base_name(file->listed.path));
        if (file->names.is_missing && *file->listed.path != '[' &&
            missing_count++ < MOST_FILES_IN_NOTE)
            TRY(profile_add_note(book->profile, "%s",
                                 strings_get(&file->names.strings, file->names.advice)));
    }
    if (missing_count > MOST_FILES_IN_NOTE)
        TRY(profile_add_note(book->profile, "%zu more files gave no names; 'dprof info' says why",
                             missing_count - MOST_FILES_IN_NOTE));
    if (doubted_count > MOST_FILES_IN_NOTE)
        buffer_put_format(&doubted, " and %zu more", doubted_count - MOST_FILES_IN_NOTE);
    if (doubted_count)
        TRY(profile_add_note(book->profile,
                             "the profile has no build ID to check %s against; the names are right "
                             "only if that is the build that ran",
                             buffer_text(&doubted)));
    return buffer_check(&doubted);
}

Error *address_book_name(AddressBook *book)
{
    for (uint32_t i = 0; i < book->places.count; i++) {
        BookPlace *place = &book->places.items[i];
        if (place->key.file != NO_ID) {
            TRY(vector_push(&book->files.items[place->key.file].places, i));
            continue;
        }
        uint32_t unknown;
        TRY(profile_add_marker(book->profile, UNKNOWN_NAME, &unknown));
        place->frames = (FrameSpan){(uint32_t)book->frames.count, 1};
        TRY(vector_push(&book->frames, unknown));
    }
    TRY(parallel_run(book->files.count, name_file, book));
    VECTOR_EACH (file, &book->files)
        if (file->places.count)
            TRY(transfer_file(book, file));
    return add_notes(book);
}

Error *address_book_push(const AddressBook *book, uint32_t place, uint32_t *stack)
{
    uint32_t count;
    const uint32_t *frames = address_book_frames(book, place, &count);
    for (uint32_t i = 0; i < count; i++)
        TRY(profile_add_stack(book->profile, *stack, frames[i], stack));
    return NULL;
}
