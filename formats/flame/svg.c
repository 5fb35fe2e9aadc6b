#include "formats/flame/svg.h"

#include <math.h>

#include "base/embed.h"
#include "formats/flame/label.h"
#include "formats/flame/markup.h"
#include "formats/flame/palette.h"
#include "formats/flame/script.h"
#include "profile/summary.h"

EMBED_TEXT(flame_css, "formats/flame/flame.css");

// In pixels. The script puts its controls at the right end of the title's line.
enum {
    TITLE_BASELINE = 27,
    TITLE_COLUMN_WIDTH = 9,
    SUMMARY_BASELINE = 47,
    CONTROLS_WIDTH = 330,
    LEAST_ROWS = 6, // room for a tooltip
    FOOTER_GAP = 24,
    NOTE_HEIGHT = 17,
    SWATCH_SIZE = 10,
};

typedef struct {
    const FlamePicture *picture;
    const Profile *profile;
    int64_t total;
    int width, rows_end;
    Buffer out;
} Canvas;

static void canvas_free(Canvas *canvas)
{
    buffer_free(&canvas->out);
}

static double to_pixels(const Canvas *canvas, int64_t value)
{
    return units_percent(value, canvas->total) / 100 * (canvas->width - 2 * MARGIN);
}

static int row_top(const Canvas *canvas, uint32_t row)
{
    int offset = (int)row * ROW_HEIGHT;
    return canvas->picture->options->icicle ? HEADER_HEIGHT + offset
                                            : canvas->rows_end - ROW_HEIGHT - offset;
}

static size_t line_columns(const Canvas *canvas)
{
    return (size_t)((canvas->width - 2 * MARGIN) / LABEL_COLUMN_WIDTH);
}

static void put_line(Canvas *canvas, const char *class, int y, const char *text, size_t columns)
{
    buffer_put_format(&canvas->out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, MARGIN, y);
    markup_put_fitted(&canvas->out, text, columns);
    buffer_put_text(&canvas->out, "</text>\n");
}

// The script pairs these elements with the boxes in its data by their order.
static void put_boxes(Canvas *canvas)
{
    buffer_put_text(&canvas->out, "<g id=\"boxes\">\n");
    VECTOR_EACH (box, &canvas->picture->layout->boxes) {
        double width = to_pixels(canvas, box->total);
        double gap = SMALLER(1, width / 4);
        // In hundredths, since printing floats is slow.
        long left = lround(100 * fmax(0, MARGIN + to_pixels(canvas, box->start)));
        long wide = lround(100 * fmax(0, width - gap));
        buffer_put_format(
            &canvas->out,
            "<rect x=\"%ld.%02ld\" y=\"%d\" width=\"%ld.%02ld\" height=\"%d\" fill=\"#%06x\"/>\n",
            left / 100, left % 100, row_top(canvas, box->row), wide / 100, wide % 100,
            ROW_HEIGHT - 1, flame_color(canvas->picture->slice, box));
    }
    buffer_put_text(&canvas->out, "</g>\n");
}

static void put_label(Canvas *canvas, const FlameBox *box, Buffer *scratch)
{
    double columns = (to_pixels(canvas, box->total) - 2 * LABEL_INSET) / LABEL_COLUMN_WIDTH;
    if (columns < 1)
        return;
    const char *label =
        label_choose(scratch, flame_box_name(canvas->profile, box), (size_t)columns);
    if (!*label)
        return;
    buffer_put_format(&canvas->out, "<text x=\"%.1f\" y=\"%d\">",
                      MARGIN + to_pixels(canvas, box->start) + LABEL_INSET,
                      row_top(canvas, box->row) + LABEL_BASELINE);
    markup_put_fitted(&canvas->out, label, (size_t)columns);
    buffer_put_text(&canvas->out, "</text>\n");
}

static void put_labels(Canvas *canvas)
{
    SCOPED(buffer_free) Buffer scratch = {0};
    buffer_put_text(&canvas->out, "<g id=\"labels\">\n");
    VECTOR_EACH (box, &canvas->picture->layout->boxes)
        put_label(canvas, box, &scratch);
    buffer_put_text(&canvas->out, "</g>\n");
    canvas->out.failed |= scratch.failed;
}

static const char *title_of(const Canvas *canvas)
{
    const char *title = canvas->picture->options->title;
    return title ? title : profile_title(canvas->profile);
}

static void summarize(Buffer *line, const FlamePicture *picture)
{
    slice_summarize(picture->slice, line);
    if (picture->options->inverted)
        buffer_put_format(line, " · inverted: callers are %s",
                          picture->options->icicle ? "below" : "above");
}

static void put_header(Canvas *canvas)
{
    buffer_put_format(&canvas->out,
                      "<g id=\"header\">\n<rect class=\"paper\" width=\"%d\" height=\"%d\"/>\n",
                      canvas->width, HEADER_HEIGHT - 4);
    put_line(canvas, "title", TITLE_BASELINE, title_of(canvas),
             (size_t)(canvas->width - 2 * MARGIN - CONTROLS_WIDTH) / TITLE_COLUMN_WIDTH);
    SCOPED(buffer_free) Buffer summary = {0};
    summarize(&summary, canvas->picture);
    put_line(canvas, "note", SUMMARY_BASELINE, buffer_text(&summary), line_columns(canvas));
    canvas->out.failed |= summary.failed;
    buffer_put_text(&canvas->out, "</g>\n");
}

static void put_swatch(Canvas *canvas, int *x, int y, uint32_t color, const char *name)
{
    buffer_put_format(&canvas->out,
                      "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>"
                      "<text class=\"note\" x=\"%d\" y=\"%d\">%s</text>\n",
                      *x, y + 1 - SWATCH_SIZE, SWATCH_SIZE, SWATCH_SIZE, color,
                      *x + SWATCH_SIZE + LABEL_INSET, y, name);
    *x += 3 * SWATCH_SIZE + (int)((double)strlen(name) * LABEL_COLUMN_WIDTH);
}

static void put_legend(Canvas *canvas, int y)
{
    int x = MARGIN;
    if (canvas->profile->base.is_present) {
        put_swatch(canvas, &x, y, flame_change_color(1), "costs more");
        put_swatch(canvas, &x, y, flame_change_color(-1), "costs less");
        put_swatch(canvas, &x, y, flame_change_color(0), "within noise");
        return;
    }
    bool used[KIND_COUNT] = {0};
    VECTOR_EACH (box, &canvas->picture->layout->boxes)
        used[flame_kind(canvas->profile, box)] |= box->row > 0;
    for (FlameKind kind = 0; kind < KIND_COUNT; kind++)
        if (used[kind])
            put_swatch(canvas, &x, y, flame_kind_color(kind), flame_kind_name(kind));
}

static ShortText share_text(const Canvas *canvas, int64_t value)
{
    ShortText share = {"under 0.1%"};
    double percent = units_percent(value, canvas->total);
    if (percent >= 0.1)
        snprintf(share.text, sizeof share.text, "%.1f%%", percent);
    return share;
}

// One line for each way in which the picture shows less than the slice holds.
static Error *collect_caveats(const Canvas *canvas, Strings *lines)
{
    const FlameLayout *layout = canvas->picture->layout;
    const Shortened *shortened = canvas->picture->shortened;
    StringId id;
    if (!canvas->total)
        TRY(strings_add(lines,
                        canvas->picture->slice->metric->heap    ? "There are no blocks to draw."
                        : canvas->picture->slice->metric->calls ? "There are no calls to draw."
                                                                : "There are no samples to draw.",
                        &id));
    if (shortened->deepest)
        TRY(strings_add_format(
            lines, &id, "%s stands for the middle of stacks up to %s deep (%s of the width).",
            FOLDED_FRAMES_NAME, units_count(shortened->deepest).text,
            share_text(canvas, shortened->cost).text));
    if (layout->vanished)
        TRY(strings_add_format(
            lines, &id,
            "Widths are the costs now, so calls that are gone (%s before) are not drawn.",
            units_format(canvas->picture->slice->metric->unit, layout->vanished).text));
    if (layout->left_out)
        TRY(strings_add_format(
            lines, &id, "Frames below %.3g%% are left out (%s of the width); see --min-percent.",
            layout->min_percent, share_text(canvas, layout->left_out).text));
    return NULL;
}

static void put_opening(Canvas *canvas, int height)
{
    buffer_put_format(&canvas->out,
                      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                      "viewBox=\"0 0 %d %d\">\n<title>",
                      canvas->width, height, canvas->width, height);
    markup_put_fitted(&canvas->out, title_of(canvas), line_columns(canvas));
    buffer_put_format(&canvas->out,
                      "</title>\n<style><![CDATA[\n%s]]></style>\n"
                      "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
                      flame_css);
}

Error *flame_svg_write(FILE *stream, const FlamePicture *picture)
{
    SCOPED(canvas_free)
    Canvas canvas = {
        .picture = picture,
        .profile = picture->slice->profile,
        .total = slice_total(picture->slice),
        .width = (int)picture->options->width,
        .rows_end =
            HEADER_HEIGHT + LARGER((int)picture->layout->row_count, LEAST_ROWS) * ROW_HEIGHT,
    };
    SCOPED(strings_free) Strings caveats = {0};
    TRY(collect_caveats(&canvas, &caveats));
    int footer = canvas.rows_end + FOOTER_GAP;
    put_opening(&canvas, footer + (int)strings_count(&caveats) * NOTE_HEIGHT);
    put_boxes(&canvas);
    put_labels(&canvas);
    put_legend(&canvas, footer);
    for (StringId id = 1; id < strings_count(&caveats); id++)
        put_line(&canvas, "note", footer + (int)id * NOTE_HEIGHT, strings_get(&caveats, id),
                 line_columns(&canvas));
    put_header(&canvas);
    if (canvas.total > 0)
        TRY(flame_script_put(&canvas.out, picture));
    buffer_put_text(&canvas.out, "</svg>\n");
    TRY(buffer_check(&canvas.out));
    fwrite(canvas.out.bytes.items, 1, buffer_size(&canvas.out), stream);
    return NULL;
}
