#include "formats/text/replay.h"

#include <inttypes.h>
#include <poll.h>

#include "formats/text/replay_crash.h"
#include "profile/call_text.h"

enum { TID_WIDTH = 7, LEAST_NAME_WIDTH = 60, CALLER_WIDTH = 60, BLOCK_SIZE = 32 << 10 };

typedef struct {
    const TextOutput *out;
    const Profile *profile;
    const ReplayLayout *layout;
    CallText text;
    Buffer block; // lines that are yet to be written
    uint64_t tid;
    ShortText tid_text;
    bool has_lines, is_unread;
} Writer;

static Writer writer_for(const TextOutput *out, const Profile *profile, const ReplayLayout *layout)
{
    size_t name_width = out->width ? LARGER(out->width / 2, LEAST_NAME_WIDTH) : SIZE_MAX;
    return (Writer){out, profile, layout, {profile, name_width, style_ellipsis(out)}};
}

static void writer_free(Writer *writer)
{
    call_text_free(&writer->text);
    buffer_free(&writer->block);
}

// A pipe tells that its reader has gone without a write, of which there may be none for long.
static Error *flush(Writer *writer)
{
    FILE *stream = writer->out->stream;
    if (buffer_size(&writer->block))
        fwrite(writer->block.bytes.items, 1, buffer_size(&writer->block), stream);
    buffer_clear(&writer->block);
    struct pollfd reader = {fileno(stream)};
    writer->is_unread = fflush(stream) != 0 || ferror(stream) || poll(&reader, 1, 0) > 0;
    return buffer_check(&writer->block);
}

static void put_spaces(Writer *writer, size_t count)
{
    static const char spaces[] = "                                                                ";
    buffer_put(&writer->block, spaces, SMALLER(count, sizeof spaces - 1));
}

// Flush right in `width` columns, if it is narrower.
static void put(Writer *writer, Ink ink, const char *text, size_t width)
{
    size_t size = strlen(text);
    put_spaces(writer, LARGER(width, size) - size);
    bool is_colored = writer->out->color && ink != INK_PLAIN && size;
    if (is_colored)
        buffer_put_text(&writer->block, style_ink_code(ink));
    buffer_put(&writer->block, text, size);
    if (is_colored)
        buffer_put_text(&writer->block, style_ink_code(INK_PLAIN));
}

static void put_titles(Writer *writer)
{
    if (writer->layout->timestamps)
        put(writer, INK_BOLD, "TIME ", CALL_MOMENT_WIDTH + 1);
    put(writer, INK_BOLD, "DURATION", CALL_DURATION_WIDTH);
    put(writer, INK_BOLD, "TID", TID_WIDTH + 1);
    put(writer, INK_BOLD, "   FUNCTION", 0);
    buffer_put_text(&writer->block, "\n");
}

static void put_thread(Writer *writer, const Call *call)
{
    static const Ink inks[] = {INK_FAINT, INK_KERNEL, INK_GOOD, INK_WARM};
    uint64_t tid = writer->profile->threads.items[call->thread].key.id;
    if (tid != writer->tid || !*writer->tid_text.text)
        snprintf(writer->tid_text.text, sizeof writer->tid_text.text, " %*" PRIu64 " | ", TID_WIDTH,
                 tid);
    writer->tid = tid;
    put(writer, inks[call->lane % COUNT_OF(inks)], writer->tid_text.text, 0);
}

static Error *put_line(Writer *writer, const CallLine *line)
{
    if (!writer->has_lines)
        put_titles(writer);
    writer->has_lines = true;
    if (writer->layout->timestamps) {
        put(writer, INK_FAINT, call_moment_text(call_line_time(line)).text, CALL_MOMENT_WIDTH);
        put_spaces(writer, 1);
    }
    uint64_t duration = line->end - line->call.start;
    if (line->kind == LINE_OPEN)
        put_spaces(writer, CALL_DURATION_WIDTH);
    else
        put(writer,
            duration >= NS_PER_SECOND ? INK_HOT
            : duration >= NS_PER_MS   ? INK_WARM
                                      : INK_PLAIN,
            call_duration_text(duration).text, CALL_DURATION_WIDTH);
    put_thread(writer, &line->call);
    CallIndent indent = call_indent(line->level);
    put(writer, INK_FAINT, indent.depth.text, 0);
    put_spaces(writer, indent.spaces);

    static const Ink inks[] = {
        [CALL_OF_REGION] = INK_GOOD, [CALL_OFF_CPU] = INK_KERNEL, [CALL_OF_KERNEL] = INK_KERNEL};
    CallText *text = &writer->text;
    TRY(call_text_set(text, line));
    put(writer, inks[line->call.kind], buffer_text(&text->code), 0);
    if (buffer_size(&text->remark)) {
        bool is_odd = line->outcome == CALL_LEFT || line->outcome == CALL_UNFINISHED;
        put_spaces(writer, 1);
        put(writer, is_odd ? INK_WARM : INK_FAINT, buffer_text(&text->remark), 0);
    }
    buffer_put(&writer->block, "\n", 1);
    return NULL;
}

static Error *write_lines(Writer *writer, Sequence *sequence)
{
    CallLine line;
    do {
        TRY(sequence_next(sequence, &line));
        bool is_line = line.kind != LINE_END && line.kind != LINE_PAUSE;
        if (is_line)
            TRY(put_line(writer, &line));
        if (!is_line || buffer_size(&writer->block) >= BLOCK_SIZE)
            TRY(flush(writer));
    } while (line.kind != LINE_END && !writer->is_unread);
    return NULL;
}

Error *replay_write(const TextOutput *out, const Profile *profile, const CallRules *rules,
                    const ReplayLayout *layout, bool *is_empty)
{
    SCOPED(writer_free) Writer writer = writer_for(out, profile, layout);
    SequenceOptions options = {layout->depth, layout->min_time, profile->events->range};
    SCOPED(sequence_release) Sequence *sequence = NULL;
    TRY(sequence_open(profile->events, rules, &options, &sequence));
    TRY(write_lines(&writer, sequence));
    *is_empty = !writer.has_lines && !writer.is_unread;
    return writer.is_unread ? NULL : replay_write_crash(out, profile, sequence);
}

static void write_heading(const Writer *writer, const SlowCall *slow, size_t rank)
{
    const TextOutput *out = writer->out;
    const Profile *profile = writer->profile;
    const Thread *thread = &profile->threads.items[slow->call.thread];
    fputc('\n', out->stream);
    style_print(out, INK_BOLD, "#%zu: %s", rank,
                units_format(UNIT_NANOSECONDS, (int64_t)slow->duration).text);
    fprintf(out->stream, " in thread %" PRIu64 " (", thread->key.id);
    style_name(out, INK_PLAIN, profile_text(profile, thread->name), 0);
    fprintf(out->stream, "), from %ss\n", call_moment_text(slow->call.start).text);
    for (size_t i = 0; i < SMALLER(slow->caller_count, MOST_CALLERS_KEPT); i++) {
        style_print(out, INK_FAINT, i ? " < " : "called by ");
        style_function(out, profile, slow->callers[i], false, out->width ? CALLER_WIDTH : 0);
    }
    if (slow->caller_count > MOST_CALLERS_KEPT)
        style_print(out, INK_FAINT, " < %s more",
                    units_count(slow->caller_count - MOST_CALLERS_KEPT).text);
    if (slow->caller_count)
        fputc('\n', out->stream);
}

Error *replay_write_slowest(const TextOutput *out, const Profile *profile, const CallRules *rules,
                            const ReplayLayout *layout, const Slowest *slowest)
{
    SCOPED(writer_free) Writer writer = writer_for(out, profile, layout);
    fprintf(out->stream, "The slowest %s of %s call%s of ",
            units_count((int64_t)slowest->calls.count).text,
            units_count((int64_t)slowest->candidates).text, units_plural(slowest->candidates));
    style_name(out, INK_BOLD, profile_label(profile, slowest->function), 0);
    fputc('\n', out->stream);
    // The focus has chosen among the calls, which are then shown whole.
    CallRules whole = {rules->by_function, rules->keeps_thread};
    for (size_t i = 0; i < slowest->calls.count && !writer.is_unread; i++) {
        const SlowCall *slow = &slowest->calls.items[i];
        write_heading(&writer, slow, i + 1);
        SequenceOptions options = {
            layout->depth, layout->min_time, {slow->call.start}, &slow->call};
        SCOPED(sequence_release) Sequence *sequence = NULL;
        TRY(sequence_open(profile->events, &whole, &options, &sequence));
        writer.has_lines = false;
        TRY(write_lines(&writer, sequence));
    }
    return NULL;
}
