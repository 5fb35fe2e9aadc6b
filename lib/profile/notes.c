#include "profile/notes.h"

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

static int costliest_first(const void *left, const void *right)
{
    const Unnamed *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->module, b->module);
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
        TRY(vector_push(notes, NULL));
        TRY(memory_format(vector_last(notes), "%.1f%% is in unnamed functions of %s%s%s", percent,
                          profile_text(profile, module->name), module->advice ? ": " : "",
                          profile_text(profile, module->advice)));
    }
    double percent = units_percent(rest, slice_total(slice));
    if (percent < LEAST_PERCENT_NAMED)
        return NULL;
    TRY(vector_push(notes, NULL));
    return memory_format(vector_last(notes),
                         "%.1f%% is in unnamed functions of %zu %smodule%s; 'dprof info' says what "
                         "each one lacks",
                         percent, modules.count - named, named ? "more " : "",
                         units_plural(modules.count - named));
}

Error *notes_collect(const Slice *slice, Notes *notes)
{
    VECTOR_EACH (note, &slice->profile->notes) {
        TRY(vector_push(notes, NULL));
        TRY(memory_format(vector_last(notes), "%s", profile_text(slice->profile, *note)));
    }
    return note_unnamed(slice, notes);
}
