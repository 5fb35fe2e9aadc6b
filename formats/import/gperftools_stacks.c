#include "formats/import/gperftools_stacks.h"

#include <limits.h>

#include "naming/address_book.h"

// The kernel's usual limit is a sixteenth of this.
enum { MOST_MAPPINGS = 1 << 20 };

void bare_stacks_free(BareStacks *bare)
{
    vector_free(&bare->addresses);
    vector_free(&bare->ends);
    vector_free(&bare->stacks);
}

Error *bare_stacks_end(Import *import, BareStacks *bare)
{
    size_t depth = bare->addresses.count - (bare->ends.count ? *vector_last(&bare->ends) : 0);
    TRY(import_check_stacks(import, depth));
    TRY(import_check_entries(import, bare->addresses.count + bare->ends.count));
    bare->deepest = LARGER(bare->deepest, depth);
    return vector_push(&bare->ends, (uint32_t)bare->addresses.count);
}

// What shows whether the list is whole. It is in the order of addresses, so the stack is late in
// it.
typedef struct {
    uint64_t limit;
    bool has_stack;
} Extent;

// "START-LIMIT r-xp OFFSET DEVICE INODE PATH". A line "build=PATH" tells what $build stands for.
static Error *read_mapping(AddressBook *book, Bytes text, Bytes *build, Extent *extent)
{
    if (bytes_take_start(&text, "build=")) {
        *build = text;
        return NULL;
    }
    Bytes path = text, limit = words_take_first(&path), start = words_take_until(&limit, '-');
    Bytes access = words_take_first(&path), offset = words_take_first(&path);
    words_take_first(&path);
    BookMapping mapping = {0};
    if (!word_to_hex(start, &mapping.start) || !word_to_hex(limit, &mapping.limit) ||
        mapping.limit < mapping.start || access.size != strlen("r-xp") ||
        !word_to_hex(offset, &mapping.file_offset) ||
        !word_to_decimal(words_take_first(&path), &mapping.inode) || path.size > PATH_MAX)
        return error_new("%s is not a mapping as in /proc/PID/maps; the file is damaged or cut "
                         "short, so make it again",
                         word_quote(text).text);
    extent->limit = LARGER(extent->limit, mapping.limit);
    extent->has_stack |= bytes_are(path, "[stack]");
    if (access.data[2] != 'x' || !path.size)
        return NULL;
    if (book->ranges.count == MOST_MAPPINGS)
        return error_new("there are more than %d mappings of code, which is the limit; list fewer",
                         MOST_MAPPINGS);
    bytes_take_end(&path, " (deleted)");
    SCOPED(buffer_free) Buffer whole = {0};
    if (build->size && bytes_take_start(&path, "$build"))
        buffer_put(&whole, build->data, SMALLER(build->size, (size_t)PATH_MAX));
    buffer_put(&whole, path.data, path.size);
    mapping.path = buffer_text(&whole);
    TRY(buffer_check(&whole));
    return address_book_map(book, &mapping);
}

static Error *read_mappings(Import *import, AddressBook *book, Lines *lines, bool is_in_binary,
                            Extent *extent)
{
    Bytes build = {0};
    while (lines_next_data(lines)) {
        Error *error = lines_check(lines) ?: read_mapping(book, lines->text, &build, extent);
        // Only text is edited, and so may have lost its last newline in another way.
        if (!error && is_in_binary && lines->input.data[lines->offset - 1] != '\n')
            error = error_new("the file is cut short inside the mappings that name its addresses; "
                              "get a whole copy, or make it again");
        TRY(is_in_binary
                ? import_at_offset(import, (size_t)(lines->text.data - lines->input.data), error)
                : import_at_line(import, lines->number, error));
    }
    return NULL;
}

static Error *note_unmapped(const AddressBook *book, const BareStacks *bare, const uint32_t *places,
                            Extent extent)
{
    enum { LEAST_PERCENT = 1 }; // an unwinder leaves a stray address now and then
    size_t count = 0, at = 0;
    bool is_cut = false;
    VECTOR_EACH (end, &bare->ends) {
        bool is_outside = false;
        for (; at < *end; at++) {
            is_outside |= book->places.items[places[at]].key.file == NO_ID;
            is_cut |= !extent.has_stack && bare->addresses.items[at] >= extent.limit;
        }
        count += is_outside;
    }
    if (!count || (!is_cut && count * 100 < bare->ends.count * LEAST_PERCENT))
        return NULL;
    return profile_add_note(
        book->profile,
        "%s of %s stacks have addresses in no listed file, shown as " UNKNOWN_NAME ": %s",
        units_count((int64_t)count).text, units_count((int64_t)bare->ends.count).text,
        is_cut ? "the list of mappings is cut short; get a whole copy, or make it again"
               : "that code was generated or unloaded, or the stacks were misread");
}

static bool starts_a_thread(const Profile *profile, uint32_t frame)
{
    const char *name = profile_text(
        profile, profile_function(profile, profile->frames.items[frame].function)->name);
    return strcmp(name, "_start") == 0 || strncmp(name + strspn(name, "_"), "clone", 5) == 0;
}

Error *bare_stacks_name(Import *import, BareStacks *bare, Lines *lines, size_t cut_depth,
                        bool is_in_binary)
{
    Profile *profile = import->profile;
    SCOPED(address_book_free)
    AddressBook book = {profile, import->options->search, import->options->with_lines,
                        import->written_ns};
    Extent extent = {0};
    TRY(read_mappings(import, &book, lines, is_in_binary, &extent));
    if (!book.ranges.count && bare->addresses.count)
        return error_new("%s ends without the list of mappings that names its addresses; it was "
                         "cut short, so make it again",
                         import->name);
    AUTO_FREE uint32_t *places = NULL;
    TRY(ALLOCATE(&places, bare->addresses.count));
    for (size_t i = 0; i < bare->addresses.count; i++)
        TRY(address_book_place(&book, bare->addresses.items[i], &places[i]));
    TRY(note_unmapped(&book, bare, places, extent));
    TRY(address_book_name(&book));

    size_t start = 0;
    VECTOR_EACH (end, &bare->ends) {
        uint32_t stack = STACK_ROOT, marker, count;
        size_t depth = *end - start;
        bool is_cut =
            depth >= cut_depth && bare->deepest <= cut_depth + 1 &&
            !starts_a_thread(profile, *address_book_frames(&book, places[*end - 1], &count));
        if (is_cut || !depth) {
            TRY(profile_add_marker(profile, is_cut ? TRUNCATED_NAME : NOT_SEEN_NAME, &marker));
            TRY(profile_add_stack(profile, stack, marker, &stack));
        }
        if (is_cut)
            TRY(profile_add_note(profile,
                                 "gperftools keeps only the inner %zu frames, so deeper stacks are "
                                 "under " TRUNCATED_NAME "; 'dprof record' keeps more",
                                 bare->deepest));
        for (size_t i = *end; i-- > start;)
            TRY(address_book_push(&book, places[i], &stack));
        TRY(error_wrap(import_check_stacks(import, depth), "%s", import->name));
        TRY(vector_push(&bare->stacks, stack));
        start = *end;
    }
    return NULL;
}
