// The file is words of the writer's size: a header of 0, 3, 0, the period in microseconds and 0;
// records of a count, a depth and that many addresses; 0, 1, 0; and then the mappings, as text.
#include "formats/import/gperftools.h"

#include "base/cursor.h"
#include "formats/import/gperftools_stacks.h"

enum { CUT_DEPTH = 253 };

typedef struct {
    Import *import;
    Cursor cursor;
    size_t word_size;
    uint64_t period;
    int64_t total;
    BareStacks bare;
    VECTOR(int64_t) counts; // by stack
} Reader;

static void reader_free(Reader *reader)
{
    bare_stacks_free(&reader->bare);
    vector_free(&reader->counts);
}

// 0 if it is no such file.
static size_t word_size_of(Bytes input)
{
    for (size_t size = 4; size <= 8; size += 4) {
        Cursor cursor = cursor_over(input);
        uint64_t first = cursor_fixed(&cursor, size), second = cursor_fixed(&cursor, size);
        if (first == 0 && second == 3)
            return size;
    }
    return 0;
}

static bool recognises(Bytes input)
{
    return word_size_of(input);
}

static uint64_t next_word(Reader *reader)
{
    return cursor_fixed(&reader->cursor, reader->word_size);
}

static Error *cut_short(void)
{
    return error_new("the file is cut short, and lacks the mappings that name its addresses; let "
                     "the program exit normally, or call ProfilerStop()");
}

static Error *read_header(Reader *reader)
{
    cursor_bytes(&reader->cursor, 2 * reader->word_size);
    uint64_t version = next_word(reader), microseconds = next_word(reader);
    next_word(reader);
    if (reader->cursor.failed)
        return cut_short();
    if (version || !microseconds || microseconds > UINT32_MAX)
        return error_new("the header has an unknown version or an impossible period; the file is "
                         "damaged, so make it again");
    reader->period = microseconds * NS_PER_US;
    return NULL;
}

static Error *read_record(Reader *reader, bool *is_last)
{
    uint64_t count = next_word(reader), depth = next_word(reader);
    TRY(import_check_stacks(reader->import, depth));
    if (reader->cursor.failed || depth * reader->word_size > cursor_left(&reader->cursor))
        return cut_short();
    if (!count) {
        *is_last = depth == 1 && next_word(reader) == 0;
        return *is_last
                   ? NULL
                   : error_new("a record counts no samples; the file is damaged, so make it again");
    }
    int64_t time;
    if (__builtin_add_overflow(reader->total, count, &reader->total) ||
        __builtin_mul_overflow(reader->total, reader->period, &time))
        return error_new("the samples add up to centuries; the file is damaged, so make it again");
    for (uint64_t i = 0; i < depth; i++)
        TRY(vector_push(&reader->bare.addresses, next_word(reader) - (i > 0)));
    TRY(bare_stacks_end(reader->import, &reader->bare));
    return vector_push(&reader->counts, (int64_t)count);
}

static Error *add_values(const Reader *reader)
{
    Import *import = reader->import;
    Profile *profile = import->profile;
    uint32_t cpu, samples, thread;
    TRY(import_add_metric(import, "cpu", UNIT_NANOSECONDS, &cpu));
    TRY(import_add_metric(import, SAMPLES_METRIC, UNIT_COUNT, &samples));
    TRY(import_add_thread(import, (ImportedThread){0}, &thread));
    for (size_t i = 0; i < reader->counts.count; i++) {
        Sample sample = {reader->bare.stacks.items[i], thread};
        int64_t count = reader->counts.items[i];
        TRY(profile_add_value(profile, sample, cpu, count * (int64_t)reader->period));
        TRY(profile_add_value(profile, sample, samples, count));
    }
    profile->metrics.items[cpu].period = reader->period;
    profile->metrics.items[cpu].frequency = NS_PER_SECOND / reader->period;
    profile->recording.samples = (uint64_t)reader->total;
    VECTOR_EACH (metric, &profile->metrics)
        metric->sample_count = (uint64_t)reader->total;
    return NULL;
}

static Error *read_cpu(Import *import, Bytes input)
{
    SCOPED(reader_free) Reader reader = {import, cursor_over(input), word_size_of(input)};
    TRY(import_at_offset(import, 0, read_header(&reader)));
    for (bool is_last = false; !is_last;) {
        size_t offset = reader.cursor.offset;
        TRY(import_at_offset(import, offset, read_record(&reader, &is_last)));
    }
    Lines lines = lines_over(input);
    lines.offset = reader.cursor.offset;
    lines.ending = '\n';
    TRY(bare_stacks_name(import, &reader.bare, &lines, CUT_DEPTH, true));
    return add_values(&reader);
}

const Importer GPERFTOOLS_CPU_IMPORTER = {"gperftools CPU profile", recognises, read_cpu};
