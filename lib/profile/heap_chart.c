#include "profile/heap_chart.h"

#include <math.h>
#include <stdio.h>

#include "base/clock_time.h"
#include "profile/summary.h"

enum {
    AXIS_X = 10, // the labels lie to its left
    PLOT_X = AXIS_X + 1,
    LEAST_LIVE_ROWS = 3,
    LEAST_RESIDENT_ROWS = 2,
    LEAST_TICK_GAP = 11,
    EIGHTHS = 8,
};

typedef struct {
    Chart *chart;
    const Profile *profile;
    const ChartOptions *options;
    size_t columns;
    double duration;
} Canvas;

void chart_free(Chart *chart)
{
    vector_free(&chart->cells);
}

char heap_chart_key(size_t snapshot)
{
    static const char keys[] = "123456789abcdefghijklmnopqrstuvwxyz*";
    return keys[SMALLER(snapshot, strlen(keys) - 1)];
}

static ChartCell *cell_at(const Chart *chart, size_t y, size_t x)
{
    return &chart->cells.items[y * chart->width + x];
}

static void put_glyph(const Canvas *canvas, size_t y, size_t x, ChartInk ink, const char *unicode,
                      char ascii)
{
    ChartCell *cell = cell_at(canvas->chart, y, x);
    *cell = (ChartCell){{ascii}, ink};
    if (unicode && canvas->options->unicode)
        snprintf(cell->glyph, sizeof cell->glyph, "%s", unicode);
}

static void put_text(const Canvas *canvas, size_t y, size_t x, ChartInk ink, const char *text)
{
    for (; *text && x < canvas->chart->width; x++)
        put_glyph(canvas, y, x, ink, NULL, *text++);
}

static void put_label(const Canvas *canvas, size_t y, ChartInk ink, const char *text)
{
    if (strlen(text) < AXIS_X)
        put_text(canvas, y, AXIS_X - 1 - strlen(text), ink, text);
}

static size_t column_of(const Canvas *canvas, double time)
{
    return (size_t)fmin(time / canvas->duration * (double)canvas->columns,
                        (double)canvas->columns - 1);
}

static bool is_chosen(const Canvas *canvas, size_t column)
{
    for (size_t i = 0; i < COUNT_OF(canvas->options->chosen); i++) {
        Moment moment = canvas->options->chosen[i];
        if (moment.is_set && column_of(canvas, (double)moment.time) == column)
            return true;
    }
    return false;
}

// The most in the steps from `from` up to `to`.
static int64_t most_between(const Heap *heap, ChartInk ink, double from, double to)
{
    double step_ns = (double)heap->step_ns;
    int64_t most = 0;
    for (size_t i = (size_t)(from / step_ns); i < heap->steps.count && (double)i * step_ns < to;
         i++)
        most = LARGER(most, ink == CHART_LIVE ? heap->steps.items[i].live
                                              : heap->steps.items[i].resident);
    return most;
}

static void draw_bar(const Canvas *canvas, size_t top, size_t rows, size_t column, ChartInk ink,
                     double share)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char plain[] = "__..::##";
    // Anything at all is to be seen.
    size_t left = share > 0 ? (size_t)fmax(round(share * (double)rows * EIGHTHS), 1) : 0;
    bool stands_out = is_chosen(canvas, column);
    for (size_t y = top + rows; y-- > top; left -= SMALLER(left, EIGHTHS)) {
        size_t level = SMALLER(left, EIGHTHS) - 1;
        if (left)
            put_glyph(canvas, y, PLOT_X + column, stands_out ? CHART_CHOSEN : ink, blocks[level],
                      plain[level]);
        else if (stands_out)
            put_glyph(canvas, y, PLOT_X + column, CHART_CHOSEN, "╎", '|');
    }
}

// Draws the rows, and the axis under them.
static void draw_panel(const Canvas *canvas, size_t top, size_t rows, ChartInk ink)
{
    const Heap *heap = &canvas->profile->heap;
    int64_t most = most_between(heap, ink, 0, INFINITY);
    for (size_t y = top; y < top + rows; y++)
        put_glyph(canvas, y, AXIS_X, CHART_AXIS, y == top ? "┐" : "│", y == top ? '+' : '|');
    put_label(canvas, top, CHART_AXIS, units_format(UNIT_BYTES, most).text);
    put_label(canvas, top + rows / 2, ink, ink == CHART_LIVE ? "live heap" : "RSS");
    put_label(canvas, top + rows, CHART_AXIS, "0");
    put_glyph(canvas, top + rows, AXIS_X, CHART_AXIS, "┴", '+');
    double span = canvas->duration / (double)canvas->columns;
    for (size_t column = 0; column < canvas->columns; column++) {
        double start = (double)column * span;
        double end = column + 1 < canvas->columns ? start + span : INFINITY;
        draw_bar(canvas, top, rows, column, ink,
                 most ? (double)most_between(heap, ink, start, end) / (double)most : 0);
        put_glyph(canvas, top + rows, PLOT_X + column, CHART_AXIS, "─", '-');
    }
}

static void draw_peak(const Canvas *canvas)
{
    const Heap *heap = &canvas->profile->heap;
    char text[160];
    size_t length =
        (size_t)snprintf(text, sizeof text, "peak %s%s at %s", heap->is_estimated ? "about " : "",
                         units_format(UNIT_BYTES, heap->totals[HEAP_PEAK_BYTES]).text,
                         moment_time_text(canvas->profile, heap->peak_time).text);
    size_t x = PLOT_X + column_of(canvas, (double)heap->peak_time);
    put_glyph(canvas, 0, x, CHART_MARK, "▼", 'v');
    if (x + 2 + length <= canvas->chart->width)
        put_text(canvas, 0, x + 2, CHART_MARK, text);
    else if (x > length)
        put_text(canvas, 0, x - 1 - length, CHART_MARK, text);
}

// The least of 1, 2, 5, 10, 20... ns that leaves room for the labels.
static double tick_interval(const Canvas *canvas)
{
    double least = fmax(canvas->duration / (double)canvas->columns * LEAST_TICK_GAP, 1);
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_tick(const Canvas *canvas, size_t axis_y, double time, const char *label)
{
    size_t x = PLOT_X + column_of(canvas, time);
    size_t length = SMALLER(strlen(label), LEAST_TICK_GAP - 1);
    put_glyph(canvas, axis_y, x, CHART_AXIS, "┬", '+');
    put_text(canvas, axis_y + 1, SMALLER(x - length / 2, canvas->chart->width - length), CHART_AXIS,
             label);
}

static void draw_clock_times(const Canvas *canvas, size_t axis_y)
{
    TimeRange clock = recording_on_clock(&canvas->profile->recording);
    uint64_t gap = (clock.to - clock.from) / canvas->columns * (LEAST_TICK_GAP + 2);
    uint64_t tick = clock_next_tick(clock.from - 1, gap);
    for (size_t i = 0; i < canvas->columns && tick <= clock.to; i++) {
        draw_tick(canvas, axis_y, (double)(tick - clock.from), clock_tick_text(tick, gap).text);
        tick = clock_next_tick(tick + gap / 2, gap);
    }
}

static void draw_times(const Canvas *canvas, size_t axis_y)
{
    double interval = tick_interval(canvas);
    put_text(canvas, axis_y + 1, AXIS_X, CHART_AXIS, "0");
    for (size_t i = 1; (double)i * interval <= fmin(canvas->duration, (double)(INT64_MAX / 2));
         i++) {
        ShortText time = units_format(UNIT_NANOSECONDS, (int64_t)((double)i * interval));
        draw_tick(canvas, axis_y, (double)i * interval, time.text);
    }
}

// Where several share a column, the first is shown.
static void draw_snapshots(const Canvas *canvas, size_t axis_y)
{
    for (size_t i = canvas->profile->snapshots.count; i-- > 0;) {
        size_t column = column_of(canvas, (double)canvas->profile->snapshots.items[i].time);
        put_glyph(canvas, axis_y, PLOT_X + column,
                  is_chosen(canvas, column) ? CHART_CHOSEN : CHART_MARK, NULL, heap_chart_key(i));
    }
}

Error *heap_chart_draw(Chart *chart, const Profile *profile, const ChartOptions *options)
{
    enum { OTHER_ROWS = 3 }; // the peak, an axis and the times
    const Heap *heap = &profile->heap;
    chart->height = chart->cells.count = 0;
    if (!heap->is_recorded)
        return NULL;
    bool has_resident = most_between(heap, CHART_RESIDENT, 0, INFINITY) > 0;
    if (!has_resident && heap->totals[HEAP_PEAK_BYTES] <= 0)
        return NULL;
    size_t others = OTHER_ROWS + has_resident;
    size_t rows = LARGER(options->height, others) - others;
    size_t resident_rows = has_resident ? LARGER(rows / 3, LEAST_RESIDENT_ROWS) : 0;
    size_t live_rows = LARGER(rows, resident_rows + LEAST_LIVE_ROWS) - resident_rows;
    chart->width = LARGER(options->width, CHART_LEAST_WIDTH);
    TRY(vector_resize(&chart->cells, chart->width * (live_rows + resident_rows + others)));
    chart->height = live_rows + resident_rows + others;

    Canvas canvas = {chart, profile, options, chart->width - PLOT_X,
                     fmax((double)profile->recording.duration_ns, 1)};
    if (heap->totals[HEAP_PEAK_BYTES] > 0)
        draw_peak(&canvas);
    draw_panel(&canvas, 1, live_rows, CHART_LIVE);
    if (has_resident)
        draw_panel(&canvas, live_rows + 2, resident_rows, CHART_RESIDENT);
    (profile->stretch.clock.to ? draw_clock_times : draw_times)(&canvas, chart->height - 2);
    draw_snapshots(&canvas, live_rows + 1);
    return NULL;
}

bool chart_next_run(const Chart *chart, size_t y, size_t *x, Buffer *text, ChartInk *ink)
{
    buffer_clear(text);
    for (size_t at = *x; at < chart->width; at++) {
        const ChartCell *cell = cell_at(chart, y, at);
        if (!*cell->glyph)
            continue;
        if (buffer_size(text) && cell->ink != *ink)
            break;
        *ink = cell->ink;
        buffer_put_format(text, "%*s%s", (int)(at - *x), "", cell->glyph);
        *x = at + 1;
    }
    return buffer_size(text) != 0;
}
