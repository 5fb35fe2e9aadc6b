#include "formats/import/perf_lines.h"

#include "base/units.h"
#include "formats/import/lines.h"

// The columns that perf pads these to.
enum { PERIOD_WIDTH = 10, ADDRESS_WIDTH = 16 };

static bool parse_id(Bytes word, uint64_t *id)
{
    *id = 0;
    return bytes_are(word, "-1") || word_to_decimal(word, id);
}

// Takes "TID" or "PID/TID" off the end.
static bool take_ids(Bytes *text, PerfHeading *heading)
{
    Bytes before = *text, word = words_take_last(&before), second = word;
    Bytes first = words_take_until(&second, '/');
    uint64_t pid = 0, tid;
    if (first.size == word.size ? !parse_id(word, &tid)
                                : !parse_id(first, &pid) || !parse_id(second, &tid))
        return false;
    heading->pid = pid;
    heading->tid = tid;
    *text = before;
    return true;
}

static bool take_cpu(Bytes *text)
{
    Bytes before = *text, word = words_take_last(&before);
    uint64_t cpu;
    if (!bytes_take_start(&word, "[") || !bytes_take_end(&word, "]") ||
        !(parse_id(word, &cpu) || bytes_are(word, "-01")))
        return false;
    *text = before;
    return true;
}

// The name may hold anything, so the fields after it are taken from the right.
static bool parse_task(Bytes text, PerfHeading *heading)
{
    Bytes before = text, mode = words_take_last(&before); // of -F +misc
    bool has_mode = mode.size == 1 && *mode.data && strchr("KUHGg", *mode.data);
    for (int tries = has_mode ? 2 : 1; tries > 0; tries--) {
        heading->comm = tries == 2 ? before : bytes_trim(text);
        bool has_cpu = take_cpu(&heading->comm);
        if (take_ids(&heading->comm, heading) || has_cpu)
            return true;
    }
    return false;
}

static bool parse_time(Bytes word, uint64_t *ns)
{
    Bytes seconds = words_take_until(&word, '.');
    uint64_t whole, fraction;
    if (word.size > 9 || !word_to_decimal(seconds, &whole) || !word_to_decimal(word, &fraction) ||
        whole >= INT64_MAX / NS_PER_SECOND)
        return false;
    for (size_t i = word.size; i < 9; i++)
        fraction *= 10;
    *ns = whole * NS_PER_SECOND + fraction;
    return true;
}

// Finds the next word that ends in a colon, from *at on, and leaves *at after it.
static bool find_label(Bytes text, size_t *at, Bytes *before, Bytes *word)
{
    for (const uint8_t *colon; (colon = memchr(text.data + *at, ':', text.size - *at));) {
        *at = (size_t)(colon - text.data) + 1;
        if (*at > 1 && !is_blank(colon[-1]) && (*at == text.size || is_blank(colon[1]))) {
            *before = bytes_before(text, *at - 1);
            *word = words_take_last(before);
            return true;
        }
    }
    return false;
}

static void parse_after_time(Bytes text, PerfHeading *heading)
{
    Bytes rest = text, word = words_take_first(&rest);
    if (word_to_decimal(word, &heading->period)) {
        // With no event after it, a number may be an address, which is padded more.
        Bytes after = rest, next = words_take_first(&after);
        heading->has_period = bytes_end_with(next, ":") ||
                              (size_t)(word.data + word.size - text.data) < ADDRESS_WIDTH;
    }
    if (heading->has_period) {
        text = bytes_from(text, (size_t)(word.data + word.size - text.data));
        word = words_take_first(&rest);
    }
    bool has_event = !bytes_start_with(word, "PERF_RECORD_") && bytes_take_end(&word, ":");
    heading->event = has_event ? word : bytes_before(word, 0);
    heading->rest = has_event ? rest : bytes_trim(text);
}

bool perf_parse_timed_heading(Bytes text, PerfHeading *heading)
{
    Bytes before, word;
    bool is_found = false;
    // A thread's name may look like a time too, but has no id before it.
    for (size_t at = 0; find_label(text, &at, &before, &word);) {
        PerfHeading found = {.has_time = true};
        if (!parse_time(word, &found.time))
            continue;
        bool is_sure = parse_task(before, &found);
        if (is_sure || !is_found) {
            parse_after_time(bytes_from(text, at), &found);
            *heading = found;
        }
        is_found = true;
        if (is_sure)
            break;
    }
    return is_found;
}

bool perf_parse_untimed_heading(Bytes text, PerfHeading *heading)
{
    Bytes before, word;
    for (size_t at = 0; find_label(text, &at, &before, &word);) {
        if (is_digit(*word.data))
            continue;
        *heading = (PerfHeading){.event = word, .rest = bytes_trim(bytes_from(text, at))};
        Bytes task = before, number = words_take_last(&task);
        if (word_to_decimal(number, &heading->period) &&
            (parse_task(task, heading) || before.size - task.size > PERIOD_WIDTH)) {
            heading->has_period = true;
            return true;
        }
        if (parse_task(before, heading))
            return true;
    }
    return false;
}

bool perf_parse_bare_heading(Bytes text, PerfHeading *heading)
{
    *heading = (PerfHeading){.event = bytes_before(text, 0), .rest = bytes_before(text, 0)};
    return parse_task(text, heading);
}

static void drop_offset(Bytes *name)
{
    const uint8_t *plus = memrchr(name->data, '+', name->size);
    if (!plus)
        return;
    size_t at = (size_t)(plus - name->data);
    Bytes offset = bytes_from(*name, at + 1);
    if (bytes_start_with(offset, "0x") && word_to_hex(offset, &(uint64_t){0}))
        name->size = at;
}

// Both names and paths may hold parentheses, but a path's first is followed by / or [.
static Bytes take_module(Bytes *text)
{
    size_t start = text->size;
    for (size_t i = bytes_end_with(*text, ")") ? text->size - 1 : 0; i-- > 0;) {
        if (text->data[i] != '(' || (i && !is_blank(text->data[i - 1])))
            continue;
        bool is_path = text->data[i + 1] == '/' || text->data[i + 1] == '[';
        if (is_path || start == text->size)
            start = i;
        if (is_path)
            break;
    }
    if (start == text->size)
        return bytes_before(*text, 0);
    Bytes module = {text->data + start + 1, text->size - start - 2};
    *text = bytes_trim(bytes_before(*text, start));
    drop_offset(&module);
    return module;
}

static bool take_inlined(Bytes *text)
{
    bool is_inlined = bytes_take_end(text, "(inlined)");
    *text = bytes_trim(*text);
    return is_inlined;
}

bool perf_parse_frame(Bytes text, PerfFrame *frame)
{
    *frame = (PerfFrame){0};
    if (!word_to_hex(words_take_first(&text), &frame->address))
        return false;
    frame->inlined = take_inlined(&text);
    frame->module = frame->inlined ? bytes_before(text, 0) : take_module(&text);
    frame->symbol = text;
    drop_offset(&frame->symbol);
    return true;
}

bool perf_parse_sole_frame(Bytes rest, PerfFrame *frame)
{
    enum { SHORTEST_ADDRESS = 6 };
    // Other fields may follow the module, and a tracepoint's text or an address of data precede it.
    const uint8_t *close = memrchr(rest.data, ')', rest.size);
    Bytes whole = bytes_before(rest, close ? (size_t)(close - rest.data) + 1 : 0), text = whole;
    Bytes module = take_module(&text);
    if (!bytes_start_with(module, "/") && !bytes_start_with(module, "[")) {
        Bytes after = rest, first = words_take_first(&after);
        return first.size >= SHORTEST_ADDRESS && !bytes_start_with(first, "0x") &&
               perf_parse_frame(rest, frame);
    }
    while (text.size) {
        Bytes word = words_take_last(&text);
        if ((word.size >= SHORTEST_ADDRESS || !text.size) &&
            perf_parse_frame(bytes_from(whole, (size_t)(word.data - whole.data)), frame))
            return true;
    }
    return false;
}

bool perf_parse_source(Bytes text, PerfFrame *frame)
{
    bool is_inlined = take_inlined(&text);
    const uint8_t *colon = memrchr(text.data, ':', text.size);
    Bytes file = bytes_before(text, colon ? (size_t)(colon - text.data) : 0);
    Bytes after = bytes_from(text, colon ? file.size + 1 : text.size);
    Bytes number = words_take_first(&after);
    uint64_t line = 0;
    bool has_number = (word_to_decimal(number, &line) || bytes_are(number, "?")) &&
                      (!after.size || bytes_start_with(after, "(discriminator"));
    // Without a line, perf prints "module[address]" or "symbol+offset".
    if (!has_number && !bytes_end_with(text, "]") &&
        (!memchr(text.data, '+', text.size) || !is_digit(text.data[text.size - 1])))
        return false;
    frame->inlined |= is_inlined;
    if (has_number && line && line <= UINT32_MAX && !bytes_are(file, "??")) {
        frame->file = file;
        frame->line = (uint32_t)line;
    }
    return true;
}
