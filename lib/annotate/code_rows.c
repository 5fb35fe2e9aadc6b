#include "annotate/code_rows.h"

#include "annotate/jumps.h"
#include "annotate/rows.h"
#include "base/file.h"

typedef struct {
    Annotation *annotation;
    const Listing *listing;
    Sources *sources;
    bool with_source;
    uint32_t *row_of_step; // NO_ID for one that is left out
    NamedFrame last_line;
    uint32_t last_own_line;
} Builder;

static Error *add_heading(Builder *builder, size_t index, bool is_first)
{
    const Listing *listing = builder->listing;
    AnnotationRow row = row_of_kind(ROW_HEADING);
    StringId text;
    bool is_own = listing->steps.items[index].depth == 0;
    TRY(strings_add_format(&builder->annotation->strings, &text,
                           !is_own    ? "inlined in %s"
                           : is_first ? "%s"
                                      : "another part of %s",
                           listing_function_name(listing, listing_frame(listing, index, 0))));
    row.text = strings_get(&builder->annotation->strings, text);
    return vector_push(&builder->annotation->rows, row);
}

// Without its text, a line is told beside the instruction, unless a callee has that place.
static Error *add_line(Builder *builder, size_t index, const NamedFrame *frame, AnnotationRow *next)
{
    Annotation *annotation = builder->annotation;
    const Listing *listing = builder->listing;
    AnnotationRow row = row_of_kind(ROW_SOURCE);
    TRY(sources_fill_row(builder->sources, strings_get(&listing->names.strings, frame->file),
                         frame->line, true, &row));
    const NamedFrame *own = listing_frame(listing, index, listing->steps.items[index].depth);
    StringId remark = 0;
    if (frame != own)
        TRY(strings_add_format(&annotation->strings, &remark, "from line %u: %s", own->line,
                               listing_function_name(listing, frame)));
    row.remark = strings_get(&annotation->strings, remark);
    if (*row.text || listing->steps.items[index].callee)
        return vector_push(&annotation->rows, row);
    TRY(strings_add_format(&annotation->strings, &remark, "%s:%u%s%s", path_base_name(row.file),
                           row.line, *row.remark ? " " : "", row.remark));
    next->remark = strings_get(&annotation->strings, remark);
    return NULL;
}

static Error *add_step_rows(Builder *builder, size_t index)
{
    Annotation *annotation = builder->annotation;
    const Listing *listing = builder->listing;
    const Step *step = &listing->steps.items[index];
    const NamedFrame *frame =
        listing_frame(listing, index, listing->names.places.items[index].count - 1);
    AnnotationRow row = row_of_kind(ROW_INSTRUCTION);
    row.own_line = listing_frame(listing, index, step->depth)->line;
    if (builder->with_source && frame->line &&
        (memcmp(frame, &builder->last_line, sizeof *frame) != 0 ||
         row.own_line != builder->last_own_line)) {
        builder->last_line = *frame;
        builder->last_own_line = row.own_line;
        TRY(add_line(builder, index, frame, &row));
    }
    row.address = step->address;
    row.target_is_named = step->callee != 0;
    TRY(sources_fill_row(builder->sources, strings_get(&listing->names.strings, frame->file),
                         frame->line, false, &row));
    TRY(annotation_keep(annotation, strings_get(&listing->texts, step->text), &row.text));
    if (row.target_is_named)
        TRY(annotation_keep(annotation, strings_get(&listing->texts, step->callee), &row.remark));
    builder->row_of_step[index] = (uint32_t)annotation->rows.count;
    return vector_push(&annotation->rows, row);
}

// The first step of the function's costliest own part. A cold part has the lower addresses.
static size_t first_step(const Listing *listing, const Costs *costs)
{
    const AddressCost *best = NULL;
    VECTOR_EACH (place, &costs->addresses)
        if (!place->is_inlined && (!best || place->cost.total > best->cost.total))
            best = place;
    uint64_t address;
    if (!best || !object_address_of(listing->object, best->offset, &address))
        return 0;
    size_t at = LARGER(vector_count_up_to(&listing->steps, address, address), 1) - 1;
    while (!listing->steps.items[at].starts_body)
        at--;
    return at;
}

static Error *add_steps(Builder *builder, size_t first)
{
    const Listing *listing = builder->listing;
    bool has_heading = false, has_own = false, has_skipped = false;
    for (size_t done = 0; done < listing->steps.count; done++) {
        size_t i = (first + done) % listing->steps.count;
        const Step *step = &listing->steps.items[i];
        has_heading &= !step->starts_body;
        if (step->depth == NO_ID) {
            has_skipped = true;
            continue;
        }
        if (!has_heading)
            TRY(add_heading(builder, i, !has_own));
        else if (has_skipped)
            TRY(vector_push(&builder->annotation->rows, row_of_kind(ROW_GAP)));
        if (!has_heading)
            builder->last_line = (NamedFrame){0};
        has_own |= step->depth == 0;
        has_heading = true;
        has_skipped = false;
        TRY(add_step_rows(builder, i));
    }
    return NULL;
}

// The row of the instruction that holds the address, or NO_ID.
static uint32_t row_at(const Builder *builder, uint64_t address)
{
    const Listing *listing = builder->listing;
    size_t before = vector_count_up_to(&listing->steps, address, address);
    const Step *step = before ? &listing->steps.items[before - 1] : NULL;
    return step && address - step->address < step->size ? builder->row_of_step[before - 1] : NO_ID;
}

static uint64_t instruction_row_of(const void *context, uint64_t offset)
{
    const Builder *builder = context;
    uint64_t address;
    return object_address_of(builder->listing->object, offset, &address) ? row_at(builder, address)
                                                                         : NO_ID;
}

static uint64_t source_row_of(const void *context, uint64_t offset)
{
    const AnnotationRow *rows = ((const Builder *)context)->annotation->rows.items;
    uint64_t own = instruction_row_of(context, offset);
    for (uint64_t at = own; own != NO_ID && rows[at].kind != ROW_HEADING; at--) {
        if (rows[at].kind != ROW_GAP &&
            (rows[at].line != rows[own].line || rows[at].file != rows[own].file))
            break;
        if (rows[at].kind == ROW_SOURCE)
            return at;
    }
    return NO_ID;
}

// *unplaced is the cost that belongs to no row.
static Error *add_row_costs(Builder *builder, const Costs *all, CostGrouping grouping,
                            int64_t *unplaced)
{
    SCOPED(costs_free) Costs costs = {0};
    TRY(costs_compute(&costs, all->slice, all->function, &grouping));
    *unplaced = 0;
    VECTOR_EACH (row, &costs.addresses) {
        if (row->offset == NO_ID)
            *unplaced = row->cost.total;
        else
            row_add_cost(&builder->annotation->rows.items[row->offset], &row->cost);
    }
    return NULL;
}

static Error *add_costs(Builder *builder, const Costs *costs)
{
    int64_t unplaced;
    if (builder->with_source)
        TRY(add_row_costs(builder, costs, (CostGrouping){source_row_of, builder}, &unplaced));
    TRY(add_row_costs(builder, costs, (CostGrouping){instruction_row_of, builder}, &unplaced));
    if (!unplaced)
        return NULL;
    if (costs->slice->profile->recording.file_count &&
        table_find(&costs->addresses, &(uint64_t){0}))
        return notes_add(&builder->annotation->notes,
                         "%.1f%% lies in an earlier build, and is not shown; choose its --time",
                         units_percent(unplaced, costs->total));
    return notes_add(&builder->annotation->notes,
                     "%.1f%% lies in code whose bounds are unknown, and is not shown; try --source",
                     units_percent(unplaced, costs->total));
}

static Error *add_jumps(Builder *builder)
{
    const Listing *listing = builder->listing;
    AUTO_VECTOR Jumps jumps = {0};
    for (size_t i = 0; i < listing->steps.count; i++) {
        const Step *step = &listing->steps.items[i];
        Jump jump = {builder->row_of_step[i], row_at(builder, step->target)};
        if (step->flow != FLOW_JUMP || jump.from == NO_ID || jump.to == NO_ID)
            continue;
        builder->annotation->rows.items[jump.from].jump_row = jump.to;
        TRY(vector_push(&jumps, jump));
    }
    return jumps_lay_out(builder->annotation, &jumps);
}

Error *add_code_rows(Annotation *annotation, const Listing *listing, const Costs *costs,
                     Sources *sources, bool with_source)
{
    AUTO_FREE uint32_t *row_of_step = NULL;
    TRY(memory_allocate_ids(listing->steps.count, &row_of_step));
    Builder builder = {annotation, listing, sources, with_source, row_of_step};
    TRY(add_steps(&builder, first_step(listing, costs)));
    TRY(add_costs(&builder, costs));
    TRY(add_jumps(&builder));
    if (!listing->unknown_count)
        return NULL;
    return notes_add(&annotation->notes,
                     "instructions that capstone does not know are shown as .byte; objdump -d has "
                     "their names, at the same addresses");
}

static int by_address(const void *left, const void *right)
{
    return COMPARE(((const AnnotationRow *)left)->address, ((const AnnotationRow *)right)->address);
}

Error *add_offset_rows(Annotation *annotation, const Profile *profile, const Costs *costs)
{
    VECTOR_EACH (place, &costs->addresses) {
        AnnotationRow row = row_of_kind(ROW_INSTRUCTION);
        row.address = place->offset;
        row_add_cost(&row, &place->cost);
        row.target_is_named = row.callee != NO_ID;
        if (row.target_is_named)
            TRY(annotation_keep(annotation, profile_label(profile, row.callee), &row.remark));
        TRY(vector_push(&annotation->rows, row));
    }
    vector_sort(&annotation->rows, by_address);
    return NULL;
}
