#include "annotate/source_rows.h"

#include "annotate/rows.h"

enum { CONTEXT_LINES = 2, LONGEST_SHOWN_WHOLE = 400 };

// The lines of one function in one file.
typedef struct {
    const LineCost *lines; // ascending
    size_t count;
    int64_t self;
    bool is_own;
} Section;

typedef struct {
    Annotation *annotation;
    const Profile *profile;
    Sources *sources;
} Builder;

static int by_function_file_and_line(const void *left, const void *right)
{
    LineKey a = ((const LineCost *)left)->key, b = ((const LineCost *)right)->key;
    if (a.function != b.function)
        return COMPARE(a.function, b.function);
    return a.file != b.file ? COMPARE(a.file, b.file) : COMPARE(a.line, b.line);
}

static int own_then_costliest(const void *left, const void *right)
{
    const Section *a = left, *b = right;
    if (a->is_own != b->is_own)
        return COMPARE(b->is_own, a->is_own);
    return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(a->lines, b->lines);
}

// The last line of `file` that the function's own code comes from.
static uint32_t last_line(const Listing *listing, const char *file)
{
    uint32_t last = 0;
    for (size_t i = 0; i < listing->steps.count; i++) {
        uint32_t depth = listing->steps.items[i].depth;
        const NamedFrame *frame = depth == NO_ID ? NULL : listing_frame(listing, i, depth);
        if (frame && strcmp(strings_get(&listing->names.strings, frame->file), file) == 0)
            last = LARGER(last, frame->line);
    }
    return last;
}

static Error *add_line(Builder *builder, const char *file, uint32_t line, const LineCost *cost)
{
    AnnotationRow row = row_of_kind(ROW_SOURCE);
    TRY(sources_fill_row(builder->sources, file, line, true, &row));
    if (cost)
        row_add_cost(&row, &cost->cost);
    if (!line)
        row.remark = "code that the compiler gave no line";
    return vector_push(&builder->annotation->rows, row);
}

static void drop_blank_end(Annotation *annotation)
{
    for (const AnnotationRow *row = vector_last(&annotation->rows);
         row->kind == ROW_SOURCE && !row->total && !*row->text; row--)
        annotation->rows.count--;
}

// Adds each line with a cost and those around it, and every line from `first` to `last`.
static Error *add_lines(Builder *builder, const Section *section, uint64_t first, uint64_t last)
{
    const char *name = profile_text(builder->profile, section->lines->key.file);
    const SourceFile *file;
    TRY(sources_open(builder->sources, name, &file));
    uint64_t line_count = file->line_starts.count, next = 0; // the first line not yet passed
    for (size_t i = 0; i < section->count; i++) {
        const LineCost *cost = &section->lines[i];
        uint64_t line = cost->key.line, from = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
        uint64_t to = line + CONTEXT_LINES;
        if (line >= first && line <= last) {
            from = first;
            to = last;
        }
        if (i + 1 < section->count)
            to = SMALLER(to, (uint64_t)cost[1].key.line - 1);
        from = line > line_count ? line : LARGER(from, next);
        if (from == next + 1 && next && line <= line_count)
            from = next; // a gap would take as much room as the line
        if (next > 1 && from > next)
            TRY(vector_push(&builder->annotation->rows, row_of_kind(ROW_GAP)));
        to = line ? LARGER(line, SMALLER(to, line_count)) : 0;
        for (next = SMALLER(from, line); next <= to; next++)
            TRY(add_line(builder, name, (uint32_t)next, next == line ? cost : NULL));
    }
    drop_blank_end(builder->annotation);
    return NULL;
}

static Error *add_section(Builder *builder, const Section *section, const Listing *listing)
{
    Annotation *annotation = builder->annotation;
    const Profile *profile = builder->profile;
    LineKey key = section->lines->key;
    AnnotationRow heading = row_of_kind(ROW_HEADING);
    StringId text;
    TRY(strings_add_format(&annotation->strings, &text, section->is_own ? "%s" : "inlined %s",
                           profile_label(profile, key.function)));
    heading.text = strings_get(&annotation->strings, text);
    TRY(sources_fill_row(builder->sources, profile_text(profile, key.file), 0, false, &heading));
    TRY(vector_push(&annotation->rows, heading));

    FunctionKey declared = profile_function(profile, key.function)->key;
    if (!section->is_own || declared.file != key.file || !declared.line)
        return add_lines(builder, section, 1, 0);
    uint64_t last = last_line(listing, profile_text(profile, key.file));
    last = LARGER(last, section->lines[section->count - 1].key.line);
    bool fits = last - declared.line < LONGEST_SHOWN_WHOLE;
    return add_lines(builder, section, declared.line, fits ? last : 0);
}

Error *add_source_rows(Annotation *annotation, const Profile *profile, uint32_t function,
                       const Listing *listing, const Costs *costs, Sources *sources)
{
    AUTO_VECTOR VECTOR(LineCost) lines = {0};
    VECTOR_EACH (line, &costs->lines)
        TRY(vector_push(&lines, *line));
    vector_sort(&lines, by_function_file_and_line);
    AUTO_VECTOR VECTOR(Section) sections = {0};
    VECTOR_EACH (line, &lines) {
        if (line == lines.items || line->key.function != line[-1].key.function ||
            line->key.file != line[-1].key.file)
            TRY(vector_push(&sections, (Section){line, .is_own = line->key.function == function}));
        vector_last(&sections)->count++;
        vector_last(&sections)->self = value_add(vector_last(&sections)->self, line->cost.self);
    }
    vector_sort(&sections, own_then_costliest);
    Builder builder = {annotation, profile, sources};
    VECTOR_EACH (section, &sections)
        if (section->is_own || section->self)
            TRY(add_section(&builder, section, listing));
    return NULL;
}
