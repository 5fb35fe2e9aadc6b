#include "formats/text/style.h"

#include <stdarg.h>

#include "base/text.h"
#include "profile/comparison.h"
#include "profile/summary.h"

enum { LEAST_ROOM = 16, LABEL_WIDTH = 12 };
static const char NOTE_PREFIX[] = "note: ";
enum { NOTE_INDENT = sizeof NOTE_PREFIX - 1 };

const char *style_ink_code(Ink ink)
{
    static const char *const codes[] = {
        [INK_PLAIN] = "\033[0m",  [INK_BOLD] = "\033[1m",  [INK_FAINT] = "\033[2m",
        [INK_HOT] = "\033[31m",   [INK_WARM] = "\033[33m", [INK_GOOD] = "\033[32m",
        [INK_KERNEL] = "\033[36m"};
    return codes[ink];
}

void style_print(const TextOutput *out, Ink ink, const char *format, ...)
{
    bool colored = out->color && ink != INK_PLAIN;
    if (colored)
        fputs(style_ink_code(ink), out->stream);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(out->stream, format, arguments);
    va_end(arguments);
    if (colored)
        fputs(style_ink_code(INK_PLAIN), out->stream);
}

const char *style_ellipsis(const TextOutput *out)
{
    return out->unicode ? "…" : "...";
}

size_t style_name(const TextOutput *out, Ink ink, const char *text, size_t width)
{
    SCOPED(buffer_free) Buffer fitted = {0};
    size_t used = text_fit(&fitted, text, width ? width : SIZE_MAX, style_ellipsis(out));
    style_print(out, ink, "%s", buffer_text(&fitted));
    return used;
}

void style_function(const TextOutput *out, const Profile *profile, uint32_t function, bool inlined,
                    size_t width)
{
    static const char mark[] = " (inlined)";
    bool in_kernel = profile_module_of(profile, function)->kind == MODULE_KERNEL;
    if (inlined && width)
        width = LARGER(width, sizeof mark) - (sizeof mark - 1);
    style_name(out, in_kernel ? INK_KERNEL : INK_PLAIN, profile_label(profile, function), width);
    if (inlined)
        style_print(out, INK_FAINT, "%s", mark);
}

void style_pad(const TextOutput *out, size_t used, size_t width)
{
    if (used < width)
        fprintf(out->stream, "%*s", (int)(width - used), "");
}

size_t style_room(const TextOutput *out, size_t used)
{
    return out->width ? LARGER(out->width, used + LEAST_ROOM) - used : 0;
}

Ink style_heat(double percent)
{
    return percent >= 10 ? INK_HOT : percent >= 2 ? INK_WARM : percent > 0 ? INK_PLAIN : INK_FAINT;
}

void style_cost(const TextOutput *out, const Slice *slice, int64_t value)
{
    enum { VALUE_WIDTH = 10 };
    double percent = units_percent(value, slice_total(slice));
    style_print(out, style_heat(percent), "%5.1f%%", percent);
    style_print(out, value ? INK_PLAIN : INK_FAINT, " %*s", VALUE_WIDTH,
                units_format_within(slice->metric->unit, value, VALUE_WIDTH).text);
}

Ink style_change_ink(const Slice *slice, int64_t before, int64_t after)
{
    return !change_is_significant(slice, before, after) ? INK_FAINT
           : after > before                             ? INK_HOT
                                                        : INK_GOOD;
}

void style_change(const TextOutput *out, const Slice *slice, int64_t before, int64_t after)
{
    Ink ink = style_change_ink(slice, before, after);
    style_print(out, ink, "%*s %c", CHANGE_WIDTH - 2,
                change_text(slice->metric->unit, before, after).text, ink == INK_FAINT ? ' ' : '*');
}

void style_heading(const TextOutput *out, const Slice *slice)
{
    const Profile *profile = slice->profile;
    const Recording *recording = &profile->recording;
    SCOPED(buffer_free) Buffer line = {0};
    if (profile->base.is_present && !profile->base.since.is_set) {
        profile_name_side(profile, true, &line);
        buffer_put_text(&line, " -> ");
        profile_name_side(profile, false, &line);
        // With two times and the title, a terminal's line would lose one of the times.
        if (profile->stretch.clock.to) {
            style_name(out, INK_BOLD, buffer_text(&line), 0);
            fputc('\n', out->stream);
            buffer_clear(&line);
        } else {
            buffer_put_text(&line, ": ");
        }
    }
    buffer_put_text(&line, profile_title(profile));
    style_name(out, INK_BOLD, buffer_text(&line), out->width);
    fputc('\n', out->stream);

    buffer_clear(&line);
    slice_summarize(slice, &line);
    if (recording->duration_ns && !profile->base.is_present && !slice->metric->heap &&
        !profile->stretch.clock.to)
        buffer_put_format(&line, ", recorded for %s",
                          units_format(UNIT_NANOSECONDS, (int64_t)recording->duration_ns).text);
    style_name(out, INK_FAINT, buffer_text(&line), out->width);
    fputs("\n\n", out->stream);
}

void style_fact(const TextOutput *out, const char *label, const char *format, ...)
{
    SCOPED(buffer_free) Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_put_format_list(&text, format, arguments);
    va_end(arguments);
    if (!buffer_size(&text))
        return;
    style_print(out, INK_FAINT, "%-*s", LABEL_WIDTH, label);
    style_name(out, INK_PLAIN, buffer_text(&text), 0);
    fputc('\n', out->stream);
}

// The space that ends the first line, or NULL if that is the last.
static const char *find_break(const char *text, size_t room)
{
    if (!room || strlen(text) <= room)
        return NULL;
    const char *space = memrchr(text, ' ', room + 1);
    return space ? space : strchr(text, ' ');
}

void style_paragraph(const TextOutput *out, const char *text, size_t indent)
{
    for (const char *space; (space = find_break(text, style_room(out, indent))); text = space + 1)
        fprintf(out->stream, "%.*s\n%*s", (int)(space - text), text, (int)indent, "");
    fprintf(out->stream, "%s\n", text);
}

void style_notes(const TextOutput *out, const Notes *notes)
{
    SCOPED(buffer_free) Buffer escaped = {0};
    VECTOR_EACH (note, notes) {
        buffer_clear(&escaped);
        text_escape(&escaped, *note);
        style_print(out, INK_WARM, "%s", NOTE_PREFIX);
        style_paragraph(out, buffer_text(&escaped), NOTE_INDENT);
    }
}

size_t style_notes_height(const TextOutput *out, const Notes *notes)
{
    size_t height = 0, room = style_room(out, NOTE_INDENT);
    SCOPED(buffer_free) Buffer escaped = {0};
    VECTOR_EACH (note, notes) {
        buffer_clear(&escaped);
        text_escape(&escaped, *note);
        for (const char *text = buffer_text(&escaped), *space; text;
             text = space ? space + 1 : NULL) {
            space = find_break(text, room);
            size_t size = space ? (size_t)(space - text) : strlen(text);
            height += 1 + (room && size > room ? size / room : 0); // the terminal wraps a long word
        }
    }
    return height;
}
