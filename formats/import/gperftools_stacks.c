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
    bare->deepest = LARGER(bare->deepest, depth);
    return vector_push(&bare->ends, (uint32_t)bare->addresses.count);
}

// "START-LIMIT r-xp OFFSET DEVICE INODE PATH". A line "build=PATH" tells what $build stands for.
static Error *read_mapping(AddressBook *book, Bytes text, Bytes *build)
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

static Error *read_mappings(Import *import, AddressBook *book, Lines *lines, bool is_in_binary)
{
    Bytes build = {0};
    while (lines_next_data(lines)) {
        Error *error = lines_check(lines) ?: read_mapping(book, lines->text, &build);
        TRY(is_in_binary
                ? import_at_offset(import, (size_t)(lines->text.data - lines->input.data), error)
                : import_at_line(import, lines->number, error));
    }
    return NULL;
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
    AddressBook book = {profile, &import->options->search, import->options->with_lines,
                        import->written_ns};
    TRY(read_mappings(import, &book, lines, is_in_binary));
    if (!book.ranges.count && bare->addresses.count)
        return error_new("%s ends without the list of mappings that names its addresses; it was "
                         "cut short, so make it again",
                         import->name);
    AUTO_FREE uint32_t *places = NULL;
    TRY(ALLOCATE(&places, bare->addresses.count));
    for (size_t i = 0; i < bare->addresses.count; i++)
        TRY(address_book_place(&book, bare->addresses.items[i], &places[i]));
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
