#include "formats/import/folded.h"

#include "formats/import/folded_counts.h"
#include "formats/import/lines.h"
#include "profile/comparison.h"

enum { AFTER, BEFORE, COLUMNS };

// Enough to see past a title, whose line is then named in the error.
enum { LINES_TO_RECOGNISE = 8 };

typedef struct {
    uint32_t stack;
    Count counts[COLUMNS];
} Row;

typedef struct {
    size_t end; // of its name in the line
    uint32_t stack, module;
} Level;

typedef struct {
    Import *import;
    size_t columns;
    TABLE(Row) rows;
    Count totals[COLUMNS];
    uint32_t plain_module;
    // Sorted lines mostly begin as the one before does, and those frames need no looking up.
    Bytes last_path;
    VECTOR(Level) levels;
} Reader;

static void reader_free(Reader *reader)
{
    table_free(&reader->rows);
    vector_free(&reader->levels);
}

// How many numbers end the line, up to two, with a name before them.
static size_t count_columns(Bytes text)
{
    if (!count_is_meant(words_take_last(&text)) || !text.size)
        return 0;
    Bytes before = words_take_last(&text);
    for (size_t i = 0; i < before.size; i++)
        if (!is_digit(before.data[i]) && before.data[i] != '.')
            return 1;
    return text.size && count_is_meant(before) ? 2 : 1;
}

static bool has_control_codes(Bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ' && text.data[i] != '\t')
            return true;
    return false;
}

static bool recognises(Bytes input)
{
    Lines lines = lines_over(input);
    for (size_t i = 0; i < LINES_TO_RECOGNISE && lines_next_data(&lines); i++) {
        Bytes start = bytes_before(lines.text, SMALLER(lines.text.size, (size_t)256));
        if (has_control_codes(start))
            return false;
        if (count_columns(lines.text) && (!i || memchr(lines.text.data, ';', lines.text.size)))
            return true;
    }
    return false;
}

// A name may end in a number too, so only the whole file tells whether it has two columns.
static Error *choose_columns(Reader *reader, Bytes input)
{
    Import *import = reader->import;
    size_t lines_with[COLUMNS + 1] = {0}, first_with[COLUMNS + 1] = {0}, commented = 0;
    for (Lines lines = lines_over(input); lines_next(&lines);) {
        TRY(import_at_line(import, lines.number, lines_check(&lines)));
        size_t columns = count_columns(lines.text);
        if (*lines.text.data == '#') {
            if (!commented && columns && !is_blank(lines.text.data[1]) &&
                memchr(lines.text.data, ';', lines.text.size))
                commented = lines.number;
        } else if (!lines_with[columns]++) {
            first_with[columns] = lines.number;
        }
    }
    if (commented)
        TRY(profile_add_note(import->profile,
                             "line %zu looks like a stack, but begins with # and so is a comment",
                             commented));
    reader->columns = lines_with[2] && !lines_with[1] ? 2 : 1;
    if (!lines_with[2] || !lines_with[1])
        return NULL;
    if (lines_with[2] > lines_with[1])
        return import_at_line(import, first_with[1],
                              error_new("it has one count, but line %zu and most others have two; "
                                        "give it both, or if those names end in a number, join "
                                        "that to them with _",
                                        first_with[2]));
    return profile_add_note(import->profile,
                            "line %zu ends in two numbers where others have one, so the first is "
                            "taken as part of the name",
                            first_with[2]);
}

static Error *add_module(Import *import, ModuleKind kind, const char *name, uint32_t *id)
{
    Module module = {kind};
    TRY(strings_add(&import->profile->strings, name, &module.path));
    return import_add_module(import, module, id);
}

// Names stay as they are written, so that an export gives the same text again.
static Error *add_frame(Reader *reader, Bytes name, Level *level)
{
    Import *import = reader->import;
    Frame frame = {.inlined = bytes_take_end(&name, "_[i]")};
    if (bytes_take_end(&name, "_[k]"))
        TRY(add_module(import, MODULE_KERNEL, "[kernel]", &level->module));
    else if (bytes_take_end(&name, "_[j]"))
        TRY(add_module(import, MODULE_JIT, "[jit]", &level->module));
    else if (!frame.inlined)
        level->module = reader->plain_module;
    Function function = {.key.module = level->module};
    TRY(name.size ? import_add_text(import, name, &function.name)
                  : strings_add(&import->profile->strings, UNKNOWN_NAME, &function.name));
    function.key.signature = function.name;
    if (level->module == reader->plain_module &&
        (!name.size || (bytes_start_with(name, "[") && bytes_end_with(name, "]"))))
        function.key.module = MODULE_ID_NONE;
    TRY(profile_add_function(import->profile, &function, &frame.function));
    uint32_t id;
    TRY(table_intern(&import->profile->frames, &frame, &id));
    return profile_add_stack(import->profile, level->stack, id, &level->stack);
}

static void keep_shared_levels(Reader *reader, Bytes path)
{
    size_t kept = 0, start = 0;
    for (; kept < reader->levels.count; kept++) {
        size_t end = reader->levels.items[kept].end;
        if (end > path.size || (end < path.size && path.data[end] != ';') ||
            memcmp(path.data + start, reader->last_path.data + start, end - start) != 0)
            break;
        start = end;
    }
    reader->levels.count = kept;
    reader->last_path = path;
}

static Error *add_stack(Reader *reader, Bytes path, uint32_t *stack)
{
    bytes_take_end(&path, ";");
    keep_shared_levels(reader, path);
    Level level = {0, STACK_ROOT, reader->plain_module};
    if (reader->levels.count)
        level = *vector_last(&reader->levels);
    while (!reader->levels.count || level.end < path.size) {
        size_t start = reader->levels.count ? level.end + 1 : 0;
        Bytes rest = bytes_from(path, start), name = words_take_until(&rest, ';');
        level.end = start + name.size;
        TRY(add_frame(reader, name, &level));
        TRY(vector_push(&reader->levels, level));
        TRY(import_check_stacks(reader->import, reader->levels.count));
    }
    *stack = level.stack;
    return NULL;
}

static Error *read_line(Reader *reader, Bytes text)
{
    Count counts[COLUMNS] = {0};
    for (size_t i = 0; i < reader->columns; i++) {
        TRY(count_parse(words_take_last(&text), &counts[i]));
        reader->totals[i] += counts[i];
        if (reader->totals[i] > INT64_MAX * COUNT_ONE)
            return error_new("the counts add up to more than the limit of 2^63; use a larger unit");
    }
    uint32_t stack;
    TRY(add_stack(reader, text, &stack));
    Row *row;
    TRY(table_put(&reader->rows, &stack, &row));
    for (size_t i = 0; i < COLUMNS; i++)
        row->counts[i] += counts[i];
    return NULL;
}

static Error *add_metric(Reader *reader, const char *name, Count unit)
{
    Profile *profile = reader->import->profile;
    uint32_t id, thread;
    TRY(import_add_metric(reader->import, name, UNIT_COUNT, &id));
    TRY(import_add_thread(reader->import, (ImportedThread){0}, &thread));
    for (size_t column = 0; column < reader->columns; column++) {
        if (column == BEFORE)
            TRY(profile_add_base_thread(profile, &thread));
        Count carry = 0;
        VECTOR_EACH (row, &reader->rows) {
            int64_t value = count_round(row->counts[column], unit, &carry);
            if (value)
                TRY(profile_add_value(profile, (Sample){row->stack, thread}, id, value));
        }
    }
    return NULL;
}

static bool are_multiples_of(const Reader *reader, Count unit)
{
    VECTOR_EACH (row, &reader->rows)
        if (row->counts[AFTER] % unit || row->counts[BEFORE] % unit)
            return false;
    return true;
}

static Error *add_values(Reader *reader)
{
    Profile *profile = reader->import->profile;
    TRY(add_metric(reader, SAMPLES_METRIC, COUNT_ONE));
    Metric *samples = profile->metrics.items;
    samples->sample_count = (uint64_t)count_round(reader->totals[AFTER], COUNT_ONE, &(Count){0});
    samples->base_sample_count =
        (uint64_t)count_round(reader->totals[BEFORE], COUNT_ONE, &(Count){0});
    profile->recording.samples = samples->sample_count;
    if (are_multiples_of(reader, COUNT_ONE))
        return NULL;
    bool is_coarse = are_multiples_of(reader, COUNT_ONE / 1000);
    const char *name = is_coarse ? "thousandths" : "millionths";
    Count unit = COUNT_ONE / (is_coarse ? 1000 : 1000000);
    const char *rounded =
        "the counts have decimals, and 'samples' rounds them so that the total holds";
    if (LARGER(reader->totals[AFTER], reader->totals[BEFORE]) / unit >= INT64_MAX)
        return profile_add_note(profile, "%s", rounded);
    if (!samples->sample_count)
        TRY(strings_add(&profile->strings, name, &profile->recording.default_metric));
    TRY(add_metric(reader, name, unit));
    return profile_add_note(profile, "%s; --metric %s keeps the decimals", rounded, name);
}

static Error *read_folded(Import *import, Bytes input)
{
    SCOPED(reader_free) Reader reader = {import};
    TRY(choose_columns(&reader, input));
    TRY(add_module(import, MODULE_PROGRAM, "", &reader.plain_module));
    for (Lines lines = lines_over(input); lines_next_data(&lines);) {
        TRY(import_at_line(import, lines.number, read_line(&reader, lines.text)));
        if (lines.number % 4096 == 0)
            import_show_progress(import, lines.offset, input.size);
    }
    TRY(add_values(&reader));
    if (reader.columns == 1)
        return NULL;
    profile_compare_within(import->profile);
    return profile_add_note(import->profile,
                            "each line ends in two numbers, which are taken as before and after");
}

const Importer FOLDED_IMPORTER = {"folded stacks", recognises, read_folded};
