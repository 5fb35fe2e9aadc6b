// The file is "heap profile: FIGURES @ KIND", then "FIGURES @ ADDRESS..." for each stack, and then
// "MAPPED_LIBRARIES:" and the mappings. FIGURES is "LIVE_COUNT: LIVE_BYTES [COUNT: BYTES]".
#include "formats/import/gperftools.h"

#include <math.h>

#include "formats/import/gperftools_stacks.h"
#include "profile/allocators.h"

enum { LIVE_COUNT, LIVE_BYTES, ALLOC_COUNT, ALLOC_BYTES, FIGURES };

// The heap profiler keeps one frame more than tcmalloc's sampler.
enum { SAMPLER_DEPTH = 31 };

typedef struct {
    uint64_t of[FIGURES];
} Figures;

typedef struct {
    Import *import;
    Figures stated, listed;
    double scaled[FIGURES]; // the sums of the estimates
    uint64_t interval;      // the mean bytes between samples, or 0 if all blocks are there
    bool is_growth;         // the stacks at which the heap took memory from the system
    BareStacks bare;
    VECTOR(Figures) rows; // by stack
} Reader;

static void reader_free(Reader *reader)
{
    bare_stacks_free(&reader->bare);
    vector_free(&reader->rows);
}

static bool is_heading(Bytes *text)
{
    return bytes_are(words_take_first(text), "heap") && bytes_take_start(text, "profile:");
}

// Finds the heading, before which tcmalloc may put a warning.
static bool find_heading(Lines *lines)
{
    enum { LINES_OF_WARNING = 8 };
    for (size_t i = 0; i < LINES_OF_WARNING && lines_next_data(lines); i++) {
        bool is_warning = *lines->text.data == '%';
        if (is_heading(&lines->text))
            return true;
        if (!is_warning)
            break;
    }
    return false;
}

static bool recognises(Bytes input)
{
    Lines lines = lines_over(input);
    return find_heading(&lines);
}

static Error *take_figures(Bytes *text, Figures *figures)
{
    Bytes whole = *text;
    bool is_sound = memchr(text->data, '@', text->size);
    for (size_t i = 0; i < FIGURES; i++)
        is_sound &= word_to_decimal(bytes_trim(words_take_until(text, ":[:]"[i])), &figures->of[i]);
    if (is_sound && !bytes_trim(words_take_until(text, '@')).size)
        return NULL;
    return error_new("%s is not 'COUNT: BYTES [COUNT: BYTES] @ ...'; the file is damaged or cut "
                     "short, so make it again",
                     word_quote(bytes_trim(whole)).text);
}

static Error *read_heading(Reader *reader, Bytes text)
{
    TRY(take_figures(&text, &reader->stated));
    Bytes kind = bytes_trim(text), interval = kind;
    reader->is_growth = bytes_are(kind, "growth") || bytes_are(kind, "growthz");
    if (reader->is_growth || bytes_are(kind, "heapprofile"))
        return NULL;
    if ((bytes_take_start(&interval, "heap_v2/") || bytes_take_start(&interval, "heapz_v2/")) &&
        word_to_decimal(interval, &reader->interval) && reader->interval <= INT64_MAX) {
        reader->interval = LARGER(reader->interval, 1);
        return NULL;
    }
    if (bytes_start_with(kind, "heap/"))
        return error_new("this is Go's heap as text for people; fetch it without ?debug=1");
    return error_new("the kind %s is not heapprofile, heap_v2 or growth; make one of those",
                     word_quote(kind).text);
}

// A block is sampled with the chance 1 - exp(-size / interval).
static double scale_of(const Reader *reader, const Figures *row)
{
    if (reader->interval <= 1 || !row->of[LIVE_COUNT] || !row->of[LIVE_BYTES])
        return 1;
    double size = (double)row->of[LIVE_BYTES] / (double)row->of[LIVE_COUNT];
    return -1 / expm1(-size / (double)reader->interval);
}

static Error *read_row(Reader *reader, Bytes text)
{
    Figures row;
    TRY(take_figures(&text, &row));
    for (size_t i = 0; i < FIGURES; i++) {
        reader->listed.of[i] += row.of[i];
        reader->scaled[i] += (double)row.of[i] * scale_of(reader, &row);
        if (reader->scaled[i] >= 0x1p62)
            return error_new("the figures add up to more than any heap; the file is damaged, so "
                             "make it again");
    }
    for (Bytes word; (word = words_take_first(&text)).size;) {
        uint64_t address;
        if (!word_to_hex(word, &address))
            return error_new("%s is not an address; the file is damaged, so make it again",
                             word_quote(word).text);
        TRY(vector_push(&reader->bare.addresses, address - 1));
    }
    TRY(bare_stacks_end(reader->import, &reader->bare));
    return vector_push(&reader->rows, row);
}

static uint32_t outside_tcmalloc(const Profile *profile, uint32_t stack)
{
    static const char *const starts[] = {"tc_", "tcmalloc::", "MallocHook::"};
    for (uint32_t at = stack; profile->stacks.items[at].parent != STACK_ROOT;) {
        StackNode node = profile->stacks.items[at];
        const Frame *frame = &profile->frames.items[node.frame];
        const char *name = profile_text(profile, profile_function(profile, frame->function)->name);
        bool is_inside =
            strstr(profile_text(profile, profile_module_of(profile, frame->function)->name),
                   "libtcmalloc");
        for (size_t i = 0; i < COUNT_OF(starts); i++)
            is_inside |= strncmp(name, starts[i], strlen(starts[i])) == 0;
        if (is_inside)
            stack = node.parent;
        else if (!frame->inlined)
            break;
        at = node.parent;
    }
    return stack;
}

static Error *add_metric(const Reader *reader, size_t figure, HeapMetric kind, uint32_t thread)
{
    Profile *profile = reader->import->profile;
    uint32_t id;
    const HeapMetricType *type = &HEAP_METRICS[kind];
    const char *growth = type->unit == UNIT_BYTES ? GROWTH_BYTES_METRIC : "growth-count";
    TRY(import_add_metric(reader->import, reader->is_growth ? growth : type->name, type->unit,
                          &id));
    double carry = 0;
    for (size_t i = 0; i < reader->rows.count; i++) {
        const Figures *row = &reader->rows.items[i];
        int64_t value = (int64_t)row->of[figure];
        if (reader->interval > 1) {
            carry += (double)value * scale_of(reader, row);
            value = llround(carry);
            carry -= (double)value;
        }
        if (value)
            TRY(profile_add_value(profile, (Sample){reader->bare.stacks.items[i], thread}, id,
                                  value));
    }
    Metric *metric = &profile->metrics.items[id];
    if (metric->heap)
        profile->heap.totals[kind] = metric_total(metric);
    metric->is_estimated = reader->interval > 1;
    if (metric->is_estimated && reader->listed.of[LIVE_COUNT])
        metric->grain = (double)metric_total(metric) / (double)reader->listed.of[LIVE_COUNT];
    return NULL;
}

static Error *add_values(Reader *reader)
{
    Profile *profile = reader->import->profile;
    VECTOR_EACH (stack, &reader->bare.stacks)
        *stack = allocators_find_asker(profile, outside_tcmalloc(profile, *stack));
    uint32_t thread;
    TRY(import_add_thread(reader->import, (ImportedThread){0}, &thread));
    profile->heap.interval = LARGER(reader->interval, 1);
    profile->heap.is_estimated = reader->interval > 1;
    TRY(add_metric(reader, LIVE_BYTES, HEAP_LIVE_BYTES, thread));
    TRY(add_metric(reader, LIVE_COUNT, HEAP_LIVE_COUNT, thread));
    // The other kinds only repeat their first two figures.
    if (reader->interval || reader->is_growth)
        return NULL;
    TRY(add_metric(reader, ALLOC_BYTES, HEAP_ALLOC_BYTES, thread));
    if (!reader->listed.of[LIVE_BYTES])
        profile->recording.default_metric = vector_last(&profile->metrics)->name;
    return add_metric(reader, ALLOC_COUNT, HEAP_ALLOC_COUNT, thread);
}

static Error *note_what_is_missing(const Reader *reader)
{
    Profile *profile = reader->import->profile;
    if (reader->interval && !reader->rows.count)
        return profile_add_note(profile,
                                "tcmalloc sampled no block; set TCMALLOC_SAMPLE_PARAMETER, "
                                "such as to 524288, before the program starts");
    for (size_t i = LIVE_BYTES; i < FIGURES; i += ALLOC_BYTES - LIVE_BYTES)
        if (reader->listed.of[i] < reader->stated.of[i])
            return profile_add_note(
                profile,
                "the stacks hold only %s of the %s %s bytes that the first line states; "
                "gperftools leaves out what does not fit its buffer",
                units_count((int64_t)reader->listed.of[i]).text,
                units_count((int64_t)reader->stated.of[i]).text,
                i == LIVE_BYTES ? "live" : "allocated");
    return NULL;
}

static Error *read_heap(Import *import, Bytes input)
{
    SCOPED(reader_free) Reader reader = {import};
    Lines lines = lines_over(input);
    find_heading(&lines);
    TRY(import_at_line(import, lines.number, read_heading(&reader, lines.text)));
    while (lines_next_data(&lines) && !bytes_are(lines.text, "MAPPED_LIBRARIES:"))
        TRY(import_at_line(import, lines.number,
                           lines_check(&lines) ?: read_row(&reader, lines.text)));
    size_t cut_depth = SAMPLER_DEPTH + (!reader.interval && !reader.is_growth);
    TRY(bare_stacks_name(import, &reader.bare, &lines, cut_depth, false));
    TRY(note_what_is_missing(&reader));
    return add_values(&reader);
}

const Importer GPERFTOOLS_HEAP_IMPORTER = {"gperftools heap profile", recognises, read_heap};
