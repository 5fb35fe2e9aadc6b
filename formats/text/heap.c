#include "formats/text/heap.h"

#include "base/text.h"
#include "profile/moments.h"

enum {
    PIPED_WIDTH = 80,
    MOST_WIDTH = 120,
    LEAST_HEIGHT = 10,
    USUAL_HEIGHT = 12,
    MOST_HEIGHT = 16,
    LEGEND_INDENT = 10,
    LABEL_WIDTH = 24,
};

Error *heap_plan_chart(const TextOutput *out, const Slice *slice, Chart *chart)
{
    const Profile *profile = slice->profile;
    const Base *base = &profile->base;
    if (!slice->metric->heap || (base->is_present && !base->since.is_set) ||
        (out->width && out->width < CHART_LEAST_WIDTH))
        return NULL;
    ChartOptions options = {
        out->width ? SMALLER(out->width, MOST_WIDTH) : PIPED_WIDTH,
        out->height ? SMALLER(LARGER(out->height / 3, LEAST_HEIGHT), MOST_HEIGHT) : USUAL_HEIGHT,
        out->unicode,
        {base->since.is_set ? base->since : profile->stretch.from, profile->stretch.to}};
    return heap_chart_draw(chart, profile, &options);
}

size_t heap_chart_lines(const Chart *chart, const Profile *profile)
{
    return chart->height ? chart->height + (profile->snapshots.count != 0) + 1 : 0;
}

// As many labels as fit one line.
static void print_legend(const TextOutput *out, const Profile *profile, size_t width)
{
    const size_t room_for_rest = strlen("  and 1,000 more");
    SCOPED(buffer_free) Buffer name = {0};
    SCOPED(buffer_free) Buffer label = {0};
    size_t used = LEGEND_INDENT, shown = 0, count = profile->snapshots.count;
    style_print(out, INK_FAINT, "%*s", LEGEND_INDENT - 1, "snapshots");
    for (; shown < count; shown++) {
        buffer_clear(&name);
        buffer_clear(&label);
        moments_name_snapshot(profile, shown, &name);
        used += 4 + text_clip(&label, buffer_text(&name), LABEL_WIDTH, style_ellipsis(out));
        if (used + (shown + 1 < count ? room_for_rest : 0) > width)
            break;
        style_print(out, INK_WARM, "  %c", heap_chart_key(shown));
        fprintf(out->stream, " %s", buffer_text(&label));
    }
    if (shown < count)
        style_print(out, INK_FAINT, "  %s%s%s", shown ? "and " : "",
                    units_count((int64_t)(count - shown)).text, shown ? " more" : "");
    fputc('\n', out->stream);
}

void heap_print_chart(const TextOutput *out, const Chart *chart, const Profile *profile)
{
    static const Ink inks[] = {[CHART_AXIS] = INK_FAINT,
                               [CHART_LIVE] = INK_GOOD,
                               [CHART_RESIDENT] = INK_KERNEL,
                               [CHART_MARK] = INK_WARM,
                               [CHART_CHOSEN] = INK_HOT};
    if (!chart->height)
        return;
    SCOPED(buffer_free) Buffer text = {0};
    for (size_t y = 0; y < chart->height; y++) {
        ChartInk ink = CHART_AXIS;
        for (size_t x = 0; chart_next_run(chart, y, &x, &text, &ink);)
            style_print(out, inks[ink], "%s", buffer_text(&text));
        fputc('\n', out->stream);
    }
    if (profile->snapshots.count)
        print_legend(out, profile, chart->width);
    fputc('\n', out->stream);
}

// In the chosen time, whatever else is selected.
static ShortText total_of(const Profile *profile, HeapMetric kind)
{
    int64_t total = 0;
    VECTOR_EACH (metric, &profile->metrics)
        for (uint32_t i = 0; metric->heap == kind && i < metric->values.count; i++)
            total = value_add(total, sample_is_of_base(profile, i) ? 0 : metric->values.items[i]);
    return units_format(UNIT_BYTES, total);
}

void heap_print_pointer(const TextOutput *out, const Profile *profile)
{
    char text[160];
    snprintf(text, sizeof text, "%s%s allocated, peak %s; see --metric alloc-bytes%s",
             profile->heap.is_estimated ? "about " : "", total_of(profile, HEAP_ALLOC_BYTES).text,
             total_of(profile, HEAP_PEAK_BYTES).text, profile->base.is_present ? "" : ", --leaks");
    style_print(out, INK_GOOD, "heap: ");
    style_paragraph(out, text, strlen("heap: "));
}

static void write_step(DataWriter *writer, const void *context, uint32_t index)
{
    const Heap *heap = context;
    data_integer(writer, "time_ns", (int64_t)(index * heap->step_ns));
    data_integer(writer, "live_bytes", heap->steps.items[index].live);
    data_integer(writer, "rss_bytes", heap->steps.items[index].resident);
}

void heap_write_timeline(DataWriter *writer, const Profile *profile)
{
    data_list(writer, "timeline", profile->heap.steps.count, write_step, &profile->heap);
}

static void write_snapshot(DataWriter *writer, const void *context, uint32_t index)
{
    const Profile *profile = context;
    const Snapshot *snapshot = &profile->snapshots.items[index];
    data_text(writer, "label", profile_text(profile, snapshot->label));
    data_integer(writer, "time_ns", (int64_t)snapshot->time);
    data_integer(writer, "pid", (int64_t)snapshot->pid);
    if (profile->heap.is_recorded)
        data_integer(writer, "live_bytes", snapshot->live_bytes);
    else
        data_null(writer, "live_bytes");
}

void heap_write_snapshots(DataWriter *writer, const Profile *profile)
{
    data_list(writer, "snapshots", profile->snapshots.count, write_snapshot, profile);
}

void heap_write_totals(DataWriter *writer, const Profile *profile)
{
    const Heap *heap = &profile->heap;
    const struct {
        const char *name;
        int64_t value;
    } facts[] = {
        {"heap_interval_bytes", (int64_t)heap->interval},
        {"heap_lost", (int64_t)heap->lost},
        {"heap_alloc_bytes", heap->totals[HEAP_ALLOC_BYTES]},
        {"heap_alloc_count", heap->totals[HEAP_ALLOC_COUNT]},
        {"heap_live_bytes", heap->totals[HEAP_LIVE_BYTES]},
        {"heap_live_count", heap->totals[HEAP_LIVE_COUNT]},
        {"heap_peak_bytes", heap->totals[HEAP_PEAK_BYTES]},
        {"heap_peak_ns", (int64_t)heap->peak_time},
        {"heap_short_lived_bytes", heap->totals[HEAP_SHORT_LIVED_BYTES]},
        {"heap_short_lived_count", heap->totals[HEAP_SHORT_LIVED_COUNT]},
        {"heap_short_life_ns", (int64_t)heap->short_life},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (heap->is_recorded)
            data_integer(writer, facts[i].name, facts[i].value);
        else
            data_null(writer, facts[i].name);
    }
    if (heap->is_recorded)
        data_boolean(writer, "heap_estimated", heap->is_estimated);
    else
        data_null(writer, "heap_estimated");
}
