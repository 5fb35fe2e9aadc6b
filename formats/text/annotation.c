#include "formats/text/annotation.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"

enum { PERCENT_WIDTH = 7, COSTS_WIDTH = 2 * PERCENT_WIDTH + 1, LEAST_REMARK = 12, LINE_WIDTH = 6 };

typedef struct {
    const TextOutput *out;
    const Annotation *annotation;
    int address_width;
    Buffer scratch;
} Printer;

static void printer_free(Printer *printer)
{
    buffer_free(&printer->scratch);
}

static void print_summary(const TextOutput *out, const Slice *slice, uint32_t function,
                          const Annotation *annotation)
{
    const Profile *profile = slice->profile;
    Unit unit = slice->metric->unit;
    style_name(out, INK_BOLD, profile_label(profile, function), out->width);
    fputc('\n', out->stream);
    SCOPED(buffer_free) Buffer line = {0};
    buffer_put_format(&line, "%s: %s%s total (%.1f%%), %s in its own code",
                      profile_text(profile, slice->metric->name),
                      slice->metric->is_estimated ? "about " : "",
                      units_format(unit, annotation->total).text,
                      units_percent(annotation->total, slice_total(slice)),
                      units_format(unit, annotation->self).text);
    const char *module = profile_text(profile, profile_module_of(profile, function)->name);
    if (*module)
        buffer_put_format(&line, ", in %s", module);
    style_name(out, INK_FAINT, buffer_text(&line), out->width);
    fputs("\n\n", out->stream);
    // Before the listing, which may be long, since they bear on how to read it.
    style_notes(out, &annotation->notes);
    if (!annotation->rows.count)
        return;
    if (annotation->notes.count)
        fputc('\n', out->stream);
    style_print(out, INK_BOLD, "%*s%*s", PERCENT_WIDTH, "Self", PERCENT_WIDTH, "Total");
    style_print(out, INK_FAINT, "  as shares of the function's total");
    fputc('\n', out->stream);
}

// Returns the columns used.
static size_t print_margin(Printer *printer, const AnnotationRow *row)
{
    const TextOutput *out = printer->out;
    const int64_t costs[] = {row->self, row->total == row->self ? 0 : row->total};
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
        double percent = units_percent(costs[i], printer->annotation->total);
        if (costs[i])
            style_print(out,
                        annotation_row_is_sum(printer->annotation, row) ? INK_FAINT
                                                                        : style_heat(percent),
                        "%*.1f%%", PERCENT_WIDTH - 1, percent);
        else
            style_pad(out, 0, PERCENT_WIDTH);
    }
    buffer_clear(&printer->scratch);
    annotation_draw_jumps(printer->annotation, row, out->unicode, &printer->scratch);
    const char *jumps = buffer_text(&printer->scratch);
    style_print(out, INK_FAINT, " %s", jumps);
    return COSTS_WIDTH + text_width(jumps);
}

// The text has the first claim on the line.
static void print_text(const Printer *printer, const AnnotationRow *row, const char *text, Ink ink,
                       size_t used)
{
    const TextOutput *out = printer->out;
    SCOPED(buffer_free) Buffer clipped = {0};
    size_t room = style_room(out, used);
    used += text_clip(&clipped, text, room ? room : SIZE_MAX, style_ellipsis(out));
    style_print(out, ink, "%s", buffer_text(&clipped));
    bool is_call = row->target_is_named;
    // Straight after an address, <name> would read as the name of that address.
    const char *opening = !is_call ? "  (" : *text ? "  <" : "  leads to <";
    if (!*row->remark ||
        (out->width && used + strlen(opening) - strlen("  <") + LEAST_REMARK > out->width))
        return;
    fputs(opening, out->stream);
    style_name(out, is_call ? INK_KERNEL : INK_FAINT, row->remark,
               out->width ? out->width - used - strlen(opening) - strlen(">") : 0);
    fputc(is_call ? '>' : ')', out->stream);
}

static Ink row_ink(const Printer *printer, const AnnotationRow *row)
{
    return row->total ? style_heat(units_percent(row->total, printer->annotation->total))
                      : INK_PLAIN;
}

static void print_source(Printer *printer, const AnnotationRow *row, size_t used)
{
    const TextOutput *out = printer->out;
    if (printer->annotation->mode == ANNOTATE_SOURCE) {
        style_print(out, INK_FAINT, "%*u%s", LINE_WIDTH, row->line, *row->text ? "  " : "");
        print_text(printer, row, row->text, row_ink(printer, row), used + LINE_WIDTH + 2);
        return;
    }
    buffer_clear(&printer->scratch);
    buffer_put_format(&printer->scratch, " %s:%u%s", path_base_name(row->file), row->line,
                      *row->text ? "  " : "");
    used += style_name(out, INK_FAINT, buffer_text(&printer->scratch), style_room(out, used) / 2);
    print_text(printer, row, row->text + strspn(row->text, " "), INK_GOOD, used);
}

static void print_heading(Printer *printer, const AnnotationRow *row, size_t used)
{
    const TextOutput *out = printer->out;
    fputc(' ', out->stream);
    size_t room = style_room(out, used + 1);
    used += 1 + style_name(out, INK_BOLD, row->text, *row->file ? room * 2 / 3 : room);
    if (*row->file) {
        fputs("  ", out->stream);
        style_name(out, INK_FAINT, row->file,
                   out->width ? LARGER(out->width, used + 3) - used - 2 : 0);
    }
}

static void print_row(Printer *printer, const AnnotationRow *row)
{
    const TextOutput *out = printer->out;
    if (row->kind == ROW_HEADING && row != printer->annotation->rows.items &&
        !printer->annotation->lane_count)
        fputc('\n', out->stream);
    size_t used = print_margin(printer, row);
    if (row->kind == ROW_INSTRUCTION) {
        style_print(out, INK_FAINT, " %*" PRIx64 "%s", printer->address_width, row->address,
                    *row->text ? "  " : "");
        print_text(printer, row, row->text, row_ink(printer, row),
                   used + (size_t)printer->address_width + 3);
    } else if (row->kind == ROW_SOURCE) {
        print_source(printer, row, used);
    } else if (row->kind == ROW_HEADING) {
        print_heading(printer, row, used);
    } else {
        style_print(out, INK_FAINT, "     %s", style_ellipsis(out));
    }
    fputc('\n', out->stream);
}

Error *annotation_write(const TextOutput *out, const Slice *slice, uint32_t function,
                        const Annotation *annotation)
{
    uint64_t highest = 0;
    VECTOR_EACH (row, &annotation->rows)
        highest = LARGER(highest, row->address);
    // Indented a little, so that the source rows stand out.
    SCOPED(printer_free)
    Printer printer = {out, annotation, 2 + snprintf(NULL, 0, "%" PRIx64, highest)};
    print_summary(out, slice, function, annotation);
    VECTOR_EACH (row, &annotation->rows)
        print_row(&printer, row);
    return buffer_check(&printer.scratch);
}
