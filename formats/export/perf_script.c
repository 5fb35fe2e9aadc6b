// The text that `perf script -F +pid` prints for samples with stacks. It has no escapes, so what
// its readers would take for syntax is changed.
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "formats/export/export.h"
#include "formats/export/series.h"

typedef struct {
    const Slice *slice;
    Strings lines;
    StringId *line_of_frame;
    Buffer out, scratch;
} Writer;

static void writer_free(Writer *writer)
{
    strings_free(&writer->lines);
    free(writer->line_of_frame);
    buffer_free(&writer->out);
    buffer_free(&writer->scratch);
}

// Escaped, and with underscores for the characters in `banned`.
static void put_without(Buffer *out, const char *text, const char *banned)
{
    size_t start = buffer_size(out);
    text_escape(out, *text ? text : UNKNOWN_NAME);
    for (size_t i = start; i < buffer_size(out); i++)
        if (strchr(banned, out->bytes.items[i]))
            out->bytes.items[i] = '_';
}

// Readers take the first number after a space for the id, and skip or indent by the first
// character.
static void put_thread_name(Buffer *out, const char *name)
{
    size_t start = buffer_size(out);
    put_without(out, name, "");
    uint8_t *text = out->bytes.items;
    for (size_t i = start; i < buffer_size(out); i++)
        if ((i == start && (text[i] == '#' || text[i] == ' ')) ||
            (text[i] == ' ' && i + 1 < buffer_size(out) && isdigit(text[i + 1])))
            text[i] = '_';
}

static bool ends_in_offset(const char *name)
{
    const char *plus = strrchr(name, '+');
    return plus && strncmp(plus, "+0x", 3) == 0 && !plus[3 + strspn(plus + 3, "0123456789abcdef")];
}

// Readers tell the kernel and generated code by these names.
static void put_place(Buffer *out, const Profile *profile, const Frame *frame)
{
    const Module *module = profile_module_of(profile, frame->function);
    if (frame->inlined)
        buffer_put_text(out, "inlined");
    else if (module->kind == MODULE_KERNEL)
        buffer_put_text(out, "[kernel.kallsyms]");
    else if (module->kind == MODULE_JIT)
        buffer_put_text(out, "/tmp/perf-0.map");
    else
        put_without(out, profile_text(profile, module->path ?: module->name), " ()");
}

static Error *put_frame(Writer *writer, uint32_t id)
{
    const Profile *profile = writer->slice->profile;
    if (!writer->line_of_frame[id]) {
        const Frame *frame = &profile->frames.items[id];
        const char *name = profile_text(profile, profile_function(profile, frame->function)->name);
        Buffer *line = &writer->scratch;
        buffer_clear(line);
        buffer_put_format(line, "\t%16" PRIx64 " ", frame->offset);
        put_without(line, name, "");
        // Readers cut off one offset, and that of a function without a symbol is its name.
        buffer_put_text(line, ends_in_offset(name) ? "+0x0 (" : " (");
        put_place(line, profile, frame);
        buffer_put_text(line, ")\n");
        TRY(strings_add(&writer->lines, buffer_text(line), &writer->line_of_frame[id]));
        TRY(buffer_check(line));
    }
    buffer_put_text(&writer->out, strings_get(&writer->lines, writer->line_of_frame[id]));
    return NULL;
}

static Error *put_sample(Writer *writer, const Point *point)
{
    const Slice *slice = writer->slice;
    const Profile *profile = slice->profile;
    const Thread *thread = &profile->threads.items[point->thread];
    const char *metric = profile_text(profile, slice->metric->name);
    bool is_clock = strcmp(metric, "cpu") == 0 && slice->metric->unit == UNIT_NANOSECONDS;
    Buffer *out = &writer->out;
    put_thread_name(out, profile_text(profile, thread->name));
    buffer_put_format(out, " %7" PRIu64 "/%-7" PRIu64 " %5" PRIu64 ".%06" PRIu64 ": %10" PRId64 " ",
                      profile->processes.items[thread->process].key.id, thread->key.id,
                      point->time / NS_PER_SECOND, point->time % NS_PER_SECOND / NS_PER_US,
                      point->value);
    put_without(out, is_clock ? "cpu-clock" : metric, " ");
    buffer_put_text(out, ": \n");
    for (uint32_t at = point->node; at != STACK_ROOT; at = slice->nodes.items[at].parent)
        TRY(put_frame(writer, slice->nodes.items[at].frame));
    buffer_put_text(out, "\n");
    return NULL;
}

Error *perf_script_write(FILE *stream, const Export *export)
{
    const Slice *slice = export->slice;
    SCOPED(writer_free) Writer writer = {slice};
    TRY(ALLOCATE(&writer.line_of_frame, slice->profile->frames.count));
    AUTO_VECTOR Series series = {0};
    TRY(series_of_slice(slice, &series));
    for (size_t i = 0; i < series.count && !ferror(stream); i++) {
        TRY(put_sample(&writer, &series.items[i]));
        TRY(export_emit(stream, &writer.out));
    }
    if (series_is_timed(slice) || !series.count)
        return NULL;
    return notes_add(export->notes,
                     "only sums are known for %s, so each stack is one sample at time 0, with its "
                     "sum as the period; use a reader that weighs samples by period",
                     profile_text(slice->profile, slice->metric->name));
}
