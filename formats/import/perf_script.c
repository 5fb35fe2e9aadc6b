#include "formats/import/perf_script.h"

#include "formats/import/folded_counts.h"
#include "formats/import/lines.h"
#include "formats/import/perf_events.h"
#include "formats/import/perf_stacks.h"

// Enough to see past a title, whose line is then named in the error.
enum { LINES_TO_RECOGNISE = 8 };
enum { LONGEST_THREAD_NAME = 15 };

typedef struct {
    Import *import;
    PerfStacks stacks;
    PerfEvents events;
    // The sample in hand.
    PerfHeading heading;
    size_t heading_line; // 0 if there is none
    PerfChain chain;
    bool is_chain_from_heading;
    char heading_indent;
    size_t last_frame_line;
    bool has_modules; // some frame has told its own
} Reader;

static void reader_free(Reader *reader)
{
    perf_stacks_free(&reader->stacks);
    perf_events_free(&reader->events);
    vector_free(&reader->chain);
}

static bool is_frame_next(Lines lines)
{
    PerfFrame frame;
    return lines_next_data(&lines) && lines.indent && perf_parse_frame(lines.text, &frame);
}

// The names in folded stacks may look like any of these, but a count follows them.
static bool is_sign_of_perf(const Lines *lines)
{
    Bytes text = lines->text, before = text;
    bool ends_in_count = count_is_meant(words_take_last(&before));
    PerfHeading heading;
    PerfFrame frame;
    if (perf_parse_timed_heading(text, &heading))
        return !ends_in_count || !memchr(text.data, ';', text.size);
    if (ends_in_count)
        return false;
    if (perf_parse_untimed_heading(text, &heading))
        return perf_parse_sole_frame(heading.rest, &frame) || is_frame_next(*lines);
    return lines->indent && perf_parse_frame(text, &frame) &&
           (frame.module.size || lines->indent == '\t');
}

static bool recognises(Bytes input)
{
    Lines lines = lines_over(input);
    for (size_t seen = 0; seen < LINES_TO_RECOGNISE && lines_next(&lines);) {
        if (lines.text.size > IMPORT_LONGEST_NAME)
            return false;
        bool is_comment = *lines.text.data == '#';
        if (is_comment ? bytes_start_with(lines.text, "# perf version :") : is_sign_of_perf(&lines))
            return true;
        seen += !is_comment;
    }
    return false;
}

static Error *add_thread(Import *import, const PerfHeading *heading, uint32_t *id)
{
    ImportedThread thread = {heading->pid, heading->tid};
    TRY(import_add_text(import, heading->comm, &thread.name));
    if (!heading->pid || heading->pid == heading->tid)
        thread.process_name = thread.name;
    return import_add_thread(import, thread, id);
}

static Error *add_sample(Reader *reader)
{
    Sample sample;
    TRY(add_thread(reader->import, &reader->heading, &sample.thread));
    TRY(perf_stacks_add(&reader->stacks, &reader->chain, &sample.stack));
    return perf_events_add(&reader->events, &reader->heading, sample);
}

static Error *finish_sample(Reader *reader)
{
    size_t line = reader->heading_line;
    reader->heading_line = 0;
    return line ? import_at_line(reader->import, line, add_sample(reader)) : NULL;
}

static Error *push_frame(Reader *reader, const PerfFrame *frame)
{
    reader->has_modules |= frame->module.size != 0;
    return vector_push(&reader->chain, *frame);
}

static Error *start_sample(Reader *reader, const PerfHeading *heading, const Lines *lines)
{
    TRY(finish_sample(reader));
    reader->chain.count = 0;
    Bytes rest = heading->rest;
    if (bytes_start_with(rest, "PERF_RECORD_")) {
        uint64_t lost;
        if (bytes_start_with(rest, "PERF_RECORD_LOST") &&
            word_to_decimal(words_take_last(&rest), &lost))
            reader->import->profile->recording.lost += lost;
        return NULL;
    }
    reader->heading = *heading;
    reader->heading_line = lines->number;
    reader->heading_indent = lines->indent;
    PerfFrame frame;
    reader->is_chain_from_heading = perf_parse_sole_frame(rest, &frame);
    if (!reader->is_chain_from_heading)
        return NULL;
    // A tracepoint's text may pass for a frame, so a line that has its ending is trusted.
    if (lines->input.data[lines->offset - 1] != (uint8_t)lines->ending)
        reader->last_frame_line = lines->number;
    return push_frame(reader, &frame);
}

static Error *add_frame(Reader *reader, const PerfFrame *frame, size_t line)
{
    if (!reader->heading_line)
        return error_new("this frame belongs to no sample; " PERF_SCRIPT_REMEDY);
    if (reader->is_chain_from_heading)
        reader->chain.count = 0;
    reader->is_chain_from_heading = false;
    reader->last_frame_line = line;
    TRY(import_check_stacks(reader->import, reader->chain.count + 1));
    return push_frame(reader, frame);
}

// Of --header.
static Error *read_comment(Import *import, Bytes text)
{
    Recording *recording = &import->profile->recording;
    const struct {
        const char *start;
        StringId *fact;
    } facts[] = {
        {"# hostname :", &recording->host},
        {"# os release :", &recording->kernel},
        {"# arch :", &recording->architecture},
        {"# cmdline :", &recording->command},
    };
    text.size = SMALLER(text.size, (size_t)IMPORT_LONGEST_NAME);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (bytes_take_start(&text, facts[i].start))
            return import_add_text(import, bytes_trim(text), facts[i].fact);
    if (bytes_take_start(&text, "# perf version :"))
        return strings_add_format(&import->profile->strings, &recording->recorder, "perf%.*s",
                                  (int)text.size, (const char *)text.data);
    return NULL;
}

// With -F comm,ip,sym a heading is the thread's name and a blank. Any line might be that, so it
// counts only in a text that has no other kind of heading.
static bool is_name_alone(const Reader *reader, const Lines *lines, PerfHeading *heading)
{
    Bytes text = lines->text;
    size_t end = (size_t)(text.data - lines->input.data) + text.size;
    bool has_blank = end < lines->input.size && lines->input.data[end] == ' ';
    bool is_first = !reader->heading_line && !reader->events.events.count;
    if (lines->indent || text.size > LONGEST_THREAD_NAME ||
        !(is_first || reader->heading.is_name_alone) || !(has_blank || is_frame_next(*lines)))
        return false;
    Bytes none = bytes_before(text, 0);
    *heading = (PerfHeading){text, none, none, .is_name_alone = true};
    return true;
}

static bool is_heading(const Reader *reader, const Lines *lines, PerfHeading *heading)
{
    Bytes text = lines->text;
    // A thread's name may begin with #.
    if (*text.data == '#' && (text.size == 1 || is_blank(text.data[1])))
        return false;
    // A function's name may look like a heading, but perf puts a tab only before frames.
    if (lines->indent == '\t' && reader->heading_line && reader->heading_indent != '\t' &&
        perf_parse_frame(text, &(PerfFrame){0}))
        return false;
    if (perf_parse_timed_heading(text, heading))
        return true;
    if (*text.data == '#' || (reader->heading.has_time && lines->indent))
        return false;
    if (reader->heading.is_name_alone && is_name_alone(reader, lines, heading))
        return true;
    return (lines->indent != '\t' && perf_parse_untimed_heading(text, heading)) ||
           (!lines->indent && perf_parse_bare_heading(text, heading) && is_frame_next(*lines)) ||
           is_name_alone(reader, lines, heading);
}

static Error *read_other_line(Reader *reader, const Lines *lines)
{
    Bytes text = lines->text;
    PerfFrame frame;
    if (*text.data == '#')
        return read_comment(reader->import, text);
    if (perf_parse_frame(text, &frame) && (lines->indent || frame.module.size || frame.inlined))
        return add_frame(reader, &frame, lines->number);
    // A line of -F +srccode, or a bare record.
    if (*text.data == '|' || bytes_start_with(text, "PERF_RECORD_"))
        return NULL;
    if (reader->chain.count && perf_parse_source(text, vector_last(&reader->chain)))
        return NULL;
    return error_new(
        "%s is neither the start of a sample nor a frame; remove the line, or " PERF_SCRIPT_REMEDY,
        word_quote(text).text);
}

static bool ends_in_cut_frame(const Reader *reader, const Lines *lines)
{
    if (reader->last_frame_line != lines->number || !reader->chain.count)
        return false;
    const PerfFrame *last = vector_last(&reader->chain);
    return !last->module.size && !last->inlined && reader->has_modules;
}

static Error *read_script(Import *import, Bytes input)
{
    SCOPED(reader_free) Reader reader = {import, {import}, {import}};
    import->profile->recording.lacks_mappings = true;
    Lines lines = lines_over(input);
    while (lines_next(&lines)) {
        TRY(import_at_line(import, lines.number, lines_check(&lines)));
        PerfHeading heading;
        TRY(is_heading(&reader, &lines, &heading)
                ? start_sample(&reader, &heading, &lines)
                : import_at_line(import, lines.number, read_other_line(&reader, &lines)));
        if (lines.number % 16384 == 0)
            import_show_progress(import, lines.offset, input.size);
    }
    if (ends_in_cut_frame(&reader, &lines))
        return import_at_line(import, lines.number,
                              error_new("the text is cut short inside a frame; remove the last "
                                        "sample, or run 'perf script' again"));
    TRY(finish_sample(&reader));
    uint64_t lost = import->profile->recording.lost;
    if (lost)
        TRY(profile_add_note(import->profile,
                             "perf lost %s record%s; give 'perf record' a larger -m",
                             units_count((int64_t)lost).text, units_plural(lost)));
    return perf_events_finish(&reader.events);
}

const Importer PERF_SCRIPT_IMPORTER = {"perf script", recognises, read_script};
