#include "annotate/annotate.h"

#include <errno.h>

#include "annotate/code_rows.h"
#include "annotate/source_rows.h"
#include "profile/totals.h"

void annotation_free(Annotation *annotation)
{
    vector_free(&annotation->rows);
    notes_free(&annotation->notes);
    strings_free(&annotation->strings);
    *annotation = (Annotation){0};
}

Error *annotate_choose_hottest(const Slice *slice, uint32_t *function)
{
    SCOPED(totals_free) Totals totals = {0};
    TRY(totals_compute(&totals, slice, BY_FUNCTION));
    const Group *best = NULL;
    bool best_has_file = false;
    VECTOR_EACH (group, &totals.groups) {
        bool has_file = profile_module_of(slice->profile, group->key.id)->identity != NULL;
        if (group->self > 0 &&
            (!best || (has_file == best_has_file ? group->self > best->self : has_file))) {
            best = group;
            best_has_file = has_file;
        }
    }
    if (!best && slice->metric->heap)
        return error_new("there are no blocks to annotate; select more, or choose another metric");
    if (!best)
        return error_new("there are no samples to annotate; select more, or record a longer run");
    *function = best->key.id;
    return NULL;
}

static bool has_lines(const Costs *costs)
{
    VECTOR_EACH (line, &costs->lines)
        if (line->key.line)
            return true;
    return false;
}

// Markers have none, and nor have the frames of formats that hold only names.
static bool has_addresses(const Costs *costs)
{
    VECTOR_EACH (place, &costs->addresses)
        if (place->offset)
            return true;
    return false;
}

// Consumes the error.
static Error *note_missing_code(Annotation *annotation, Error *reason, AnnotateMode wanted)
{
    if (error_code(reason) == ENOMEM)
        return reason;
    Error *error = wanted == ANNOTATE_SOURCE && annotation->mode == wanted
                       ? NULL
                       : notes_add(&annotation->notes, "there is no machine code to show: %s",
                                   error_message(reason));
    error_free(reason);
    return error;
}

static int64_t heat_of(const Annotation *annotation, size_t index)
{
    const AnnotationRow *row =
        index < annotation->rows.count ? &annotation->rows.items[index] : NULL;
    if (!row || annotation_row_is_sum(annotation, row))
        return 0;
    // Where the function mostly calls, its costliest call is of more interest than its own code.
    return annotation->self < annotation->total / 2 ? row->total : row->self;
}

size_t annotation_next_hottest(const Annotation *annotation, size_t row)
{
    int64_t limit = heat_of(annotation, row);
    size_t hottest = 0, next = SIZE_MAX;
    for (size_t i = 0; i < annotation->rows.count; i++) {
        int64_t heat = heat_of(annotation, i);
        if (heat > heat_of(annotation, hottest))
            hottest = i;
        if ((heat < limit || (heat == limit && i > row)) && heat > heat_of(annotation, next))
            next = i;
    }
    return next == SIZE_MAX ? hottest : next;
}

size_t annotation_row_of_line(const Annotation *annotation, uint32_t line)
{
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < annotation->rows.count; i++) {
        const AnnotationRow *row = &annotation->rows.items[i];
        if ((annotation->mode == ANNOTATE_SOURCE ? row->line : row->own_line) == line &&
            (best == SIZE_MAX || row->total > annotation->rows.items[best].total))
            best = i;
    }
    return best == SIZE_MAX ? annotation->hottest_row : best;
}

Error *annotate(const Slice *slice, uint32_t function, const AnnotateOptions *options,
                Annotation *annotation)
{
    const Profile *profile = slice->profile;
    const Module *module = profile_module_of(profile, function);
    SCOPED(costs_free) Costs costs = {0};
    TRY(costs_compute(&costs, slice, function, NULL));
    annotation->self = costs.self;
    annotation->total = costs.total;
    if (!costs.total && (slice->metric->heap || slice->metric->calls))
        return notes_add(&annotation->notes, "it has no %s",
                         profile_text(profile, slice->metric->name));
    if (!costs.total)
        return notes_add(&annotation->notes, "it has no samples in %s",
                         profile_text(profile, profile->recording.path));

    if (slice_has_call_times(slice))
        TRY(notes_add(&annotation->notes, "a traced call counts at its function's start; record "
                                          "with -F and use --metric cpu to see the cost by line"));
    SCOPED(listing_free) Listing listing = {0};
    Error *no_code = listing_read(&listing, profile, function, &costs, options);
    bool has_code = !no_code;
    annotation->mode = !has_lines(&costs) ? ANNOTATE_ASSEMBLY
                       : has_code         ? options->mode
                                          : ANNOTATE_SOURCE;
    if (no_code) {
        listing.steps.count = 0;
        TRY(note_missing_code(annotation, no_code, options->mode));
    }
    if (!has_lines(&costs) && has_code && options->mode != ANNOTATE_ASSEMBLY)
        TRY(notes_add(&annotation->notes, "there is no source to show for %s%s%s",
                      profile_text(profile, module->name), module->advice ? ": " : "",
                      profile_text(profile, module->advice)));

    SCOPED(sources_free)
    Sources sources = {annotation, options->search,
                       module->identity ? module->identity->modified : 0};
    sources.profile = profile;
    sources.is_quiet = annotation->mode == ANNOTATE_ASSEMBLY;
    if (annotation->mode == ANNOTATE_SOURCE)
        TRY(add_source_rows(annotation, profile, function, &listing, &costs, &sources));
    else if (has_code)
        TRY(add_code_rows(annotation, &listing, &costs, &sources,
                          annotation->mode == ANNOTATE_BOTH));
    else if (has_addresses(&costs))
        TRY(add_offset_rows(annotation, profile, &costs));
    annotation->hottest_row = annotation_next_hottest(annotation, SIZE_MAX);
    return NULL;
}
