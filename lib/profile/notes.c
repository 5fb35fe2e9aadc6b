#include "profile/notes.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "profile/call_notes.h"
#include "profile/comparison.h"
#include "profile/waits.h"

enum { MOST_MODULES_NAMED = 3 };
static const double LEAST_PERCENT_NAMED = 0.5;

typedef struct {
    uint32_t module;
    int64_t cost;
} Unnamed;

void notes_free(Notes *notes)
{
    VECTOR_EACH (note, notes)
        free(*note);
    vector_free(notes);
}

Error *notes_add(Notes *notes, const char *format, ...)
{
    TRY(vector_reserve(notes, notes->count + 1));
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? error_no_memory() : vector_push(notes, text);
}

static int costliest_first(const void *left, const void *right)
{
    const Unnamed *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->module, b->module);
}

static void drop_note(Notes *notes, const char *text)
{
    size_t kept = 0;
    VECTOR_EACH (note, notes) {
        if (strcmp(*note, text) == 0)
            free(*note);
        else
            notes->items[kept++] = *note;
    }
    notes->count = kept;
}

static Error *note_unnamed(const Slice *slice, Notes *notes)
{
    const Profile *profile = slice->profile;
    AUTO_TABLE TABLE(Unnamed) modules = {0};
    VECTOR_EACH (node, &slice->nodes) {
        if (!node->self || !profile_function(profile, node->function)->unnamed)
            continue;
        Unnamed *entry;
        TRY(table_put(&modules, &profile_function(profile, node->function)->key.module, &entry));
        entry->cost = value_add(entry->cost, node->self);
    }
    vector_sort(&modules, costliest_first);

    int64_t rest = 0;
    size_t named = 0;
    VECTOR_EACH (entry, &modules) {
        const Module *module = &profile->modules.items[entry->module];
        double percent = units_percent(entry->cost, slice_total(slice));
        if (named == MOST_MODULES_NAMED || percent < LEAST_PERCENT_NAMED) {
            rest = value_add(rest, entry->cost);
            continue;
        }
        named++;
        drop_note(notes, profile_text(profile, module->advice)); // this one says it too
        TRY(notes_add(notes, "%.1f%% is in unnamed functions of %s%s%s", percent,
                      profile_text(profile, module->name), module->advice ? ": " : "",
                      profile_text(profile, module->advice)));
    }
    double percent = units_percent(rest, slice_total(slice));
    if (percent < LEAST_PERCENT_NAMED)
        return NULL;
    return notes_add(notes,
                     "%.1f%% is in unnamed functions of %zu %smodule%s; 'dprof info' says what "
                     "each one lacks",
                     percent, modules.count - named, named ? "more " : "",
                     units_plural(modules.count - named));
}

static Error *note_empty_heap(const Slice *slice, Notes *notes)
{
    const Profile *profile = slice->profile;
    const Heap *heap = &profile->heap;
    HeapMetric kind = HEAP_METRICS[slice->metric->heap].bytes;
    if (!kind || profile->recording.format || slice->unfiltered_total || slice->unfiltered_base ||
        heap->holds_changes)
        return NULL;
    const char *sampled = heap->interval > 1 ? "sampled " : "";
    const char *when =
        profile->stretch.from.is_set || profile->stretch.to.is_set ? " in that time" : "";
    const char *remedy = heap->interval > 1 ? "; record with --heap=1 to see every one" : "";
    if (kind == HEAP_ALLOC_BYTES ||
        (!heap->totals[HEAP_ALLOC_BYTES] && !heap->totals[HEAP_PEAK_BYTES]))
        return notes_add(notes, "no allocation was %s%s%s", *sampled ? "sampled" : "seen", when,
                         remedy);
    if (kind == HEAP_SHORT_LIVED_BYTES)
        return notes_add(notes, "no %sblock was freed within %s of its allocation%s%s", sampled,
                         units_format(UNIT_NANOSECONDS, (int64_t)heap->short_life).text, when,
                         remedy);
    if (kind == HEAP_PEAK_BYTES)
        return notes_add(notes, "no %sblock was live%s%s", sampled, when, remedy);
    if (profile->stretch.to.is_set)
        return notes_add(notes, "no %sblock was live at that moment%s", sampled, remedy);
    if (!profile->recording.exited) // then the blocks may have gone with their processes
        return notes_add(notes, "no %sblock was left live%s", sampled, remedy);
    return notes_add(notes, "every %sblock was freed%s", sampled,
                     *remedy ? remedy : "; --at peak shows what was live before");
}

static const char *name_at(const Slice *slice, uint32_t node)
{
    const Profile *profile = slice->profile;
    return profile_text(profile,
                        profile_function(profile, slice->nodes.items[node].function)->name);
}

// Dprof_memprof reports OCaml's values, which lie in chunks that its runtime has allocated.
static Error *note_ocaml_twice(const Slice *slice, Notes *notes)
{
    if (!slice->metric->heap)
        return NULL;
    bool has_values = false, has_chunks = false;
    uint32_t values = STACK_ROOT; // their root, while the walk is beneath it
    for (SliceWalk walk = {0}; slice_walk(slice, &walk) && !(has_values && has_chunks);) {
        if (walk.leaving && walk.node == values)
            values = STACK_ROOT;
        if (walk.leaving || values != STACK_ROOT || !slice->nodes.items[walk.node].total)
            continue;
        const char *name = name_at(slice, walk.node);
        if (strcmp(name, "[custom]") == 0)
            values = walk.node;
        has_values |= values != STACK_ROOT;
        has_chunks |= strncmp(name, "caml_", strlen("caml_")) == 0;
    }
    if (!has_values || !has_chunks)
        return NULL;
    return notes_add(notes,
                     "OCaml's heap counts twice, as the runtime's chunks and as the values in "
                     "them; --focus '[custom]' shows only the values");
}

static Error *add_own(const Slice *slice, bool bearing, Notes *notes)
{
    VECTOR_EACH (note, &slice->profile->notes)
        if (note_bears_on(note, slice->metric) == bearing)
            TRY(notes_add(notes, "%s", profile_text(slice->profile, note->text)));
    return NULL;
}

Error *notes_collect_caveats(const Slice *slice, Notes *notes)
{
    TRY(add_own(slice, true, notes));
    TRY(note_empty_heap(slice, notes));
    TRY(note_ocaml_twice(slice, notes));
    TRY(waits_add_notes(slice, notes));
    return note_unnamed(slice, notes);
}

Error *notes_collect_others(const Slice *slice, Notes *notes)
{
    return add_own(slice, false, notes);
}

static Error *note_heap_noise(const Slice *slice, Notes *notes)
{
    const Base *base = &slice->profile->base;
    if (!slice->metric->is_estimated)
        return notes_add(notes,
                         "both heaps are exact, and a change is marked (*) if it exceeds %g%% for "
                         "drift between runs; --tolerance 0 marks every one",
                         base->tolerance_percent);
    return notes_add(notes,
                     "a change is beyond noise (*) if it exceeds %.1f standard deviations of "
                     "sampling error plus %g%% for drift between runs; a smaller --heap=BYTES and "
                     "--tolerance show smaller ones",
                     base->deviations, base->tolerance_percent);
}

static Error *note_count_noise(const Base *base, Notes *notes)
{
    if (base->count_tolerance_percent == 0)
        return notes_add(notes, "the counts are exact, so every change is marked (*); --tolerance "
                                "allows for runs that differ");
    return notes_add(notes, "the counts are exact, and a change is marked (*) if it exceeds %g%%",
                     base->count_tolerance_percent);
}

static Error *note_noise_of_one_run(const Slice *slice, Notes *notes)
{
    if (slice->metric->calls ||
        (slice->metric->heap &&
         (!slice->metric->is_estimated || !HEAP_METRICS[slice->metric->heap].is_level)))
        return NULL;
    return notes_add(
        notes,
        "a change is beyond noise (*) if it exceeds %.1f standard deviations of "
        "sampling error%s",
        slice->profile->base.deviations,
        slice->metric->heap ? "; record with a smaller --heap=BYTES to show smaller ones" : "");
}

// Another tool's file may not say how its values came about.
static Error *note_imported_noise(const Slice *slice, Notes *notes)
{
    NoiseRule rule = change_noise_rule(slice);
    if (rule.grain == 0 && rule.base_grain == 0)
        return notes_add(notes,
                         "no sampling error is known, so a change is marked (*) if it "
                         "exceeds %g%%; --tolerance sets that",
                         100 * rule.tolerance);
    return notes_add(notes,
                     "a change is beyond noise (*) if it exceeds %.1f standard deviations of "
                     "sampling error%s plus %g%% for drift between runs; --tolerance sets that",
                     rule.deviations,
                     rule.grain == 0 || rule.base_grain == 0 ? ", which only one side has or tells,"
                                                             : "",
                     100 * rule.tolerance);
}

Error *notes_collect(const Slice *slice, Notes *notes)
{
    TRY(notes_collect_caveats(slice, notes));
    TRY(notes_collect_on_calls(slice, notes));
    const Base *base = &slice->profile->base;
    if (!base->is_present)
        return NULL;
    if (base->since.is_set)
        return note_noise_of_one_run(slice, notes);
    bool is_imported = base->is_imported || slice->profile->recording.format;
    if (slice->metric->heap && !is_imported)
        return note_heap_noise(slice, notes);
    if (slice->metric->calls == CALL_COUNT)
        return note_count_noise(base, notes);
    double drift = 100 * (slice->metric->drift - 1);
    if (fabs(drift) >= base->tolerance_percent / 2 && drift != 0)
        TRY(notes_add(
            notes,
            "most functions changed alike, and %+.0f%% is put down to the machine's pace; "
            "--tolerance 0 counts it as real",
            drift));
    if (is_imported)
        return note_imported_noise(slice, notes);
    if (slice->metric->calls)
        return notes_add(notes,
                         "a change is beyond noise (*) if it exceeds what interrupts would explain "
                         "plus %g%% for drift between runs; repeat both runs to be sure",
                         base->tolerance_percent);
    return notes_add(notes,
                     "a change is beyond noise (*) if it exceeds %.1f standard deviations of "
                     "sampling error plus %g%% for drift between runs; repeat both runs to be "
                     "sure; longer recordings and "
                     "--tolerance show smaller ones",
                     base->deviations, base->tolerance_percent);
}
