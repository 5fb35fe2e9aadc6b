#include "profile/call_text.h"

#include "base/text.h"

enum { LEVELS_INDENTED = 20, SPACES_A_LEVEL = 2 };

void call_text_free(CallText *text)
{
    strings_free(&text->names);
    vector_free(&text->name_ids);
    buffer_free(&text->code);
    buffer_free(&text->remark);
}

static Error *find_name(CallText *text, uint32_t function, const char **name)
{
    if (function >= text->name_ids.count)
        TRY(vector_resize(&text->name_ids, function + 1));
    StringId *id = &text->name_ids.items[function];
    if (!*id) {
        // The plain name, since a label's parameters would stand before the arguments.
        SCOPED(buffer_free) Buffer fitted = {0};
        text_fit(&fitted,
                 profile_text(text->profile, profile_function(text->profile, function)->name),
                 text->name_width, text->ellipsis);
        TRY(strings_add(&text->names, buffer_text(&fitted), id));
        TRY(buffer_check(&fitted));
    }
    *name = strings_get(&text->names, *id);
    return NULL;
}

static void put_name(Buffer *out, const Call *call, const char *name)
{
    if (call->kind == CALL_OF_REGION)
        buffer_put_format(out, "region \"%s\"", name);
    else
        buffer_put_text(out, name);
}

static void put_code(Buffer *code, const EventSource *source, const CallLine *line,
                     const char *name)
{
    bool is_function = line->call.kind == CALL_OF_FUNCTION || line->call.kind == CALL_OF_KERNEL;
    if (line->kind == LINE_CLOSE) {
        buffer_put_text(code, "}");
    } else {
        put_name(code, &line->call, name);
        buffer_put_text(code, is_function ? "(" : "");
        if (is_function)
            source->type->put_arguments(source, &line->call, line->arguments, code);
        buffer_put_text(code, is_function ? ")" : "");
    }
    size_t before = buffer_size(code);
    if (is_function && line->kind != LINE_OPEN && line->outcome == CALL_RETURNED) {
        buffer_put_text(code, " = ");
        size_t start = buffer_size(code);
        source->type->put_result(source, &line->call, line->result, code);
        if (buffer_size(code) == start)
            code->bytes.count = before;
    }
    if (line->kind == LINE_OPEN)
        buffer_put_text(code, " {");
    else if (buffer_size(code) > before ||
             (line->kind == LINE_LEAF && line->call.kind != CALL_OFF_CPU))
        buffer_put_text(code, ";");
}

static void put_remark(Buffer *remark, const CallLine *line, const char *name)
{
    static const char *const beginnings[] = {
        [CALL_RESUMED] = "resumed", [CALL_BEGAN_EARLIER] = "began earlier"};
    static const char *const outcomes[] = {[CALL_LEFT] = "left without return",
                                           [CALL_UNFINISHED] = "unfinished",
                                           [CALL_GOES_ON] = "goes on"};
    bool closes = line->kind == LINE_CLOSE;
    const char *beginning = closes ? NULL : beginnings[line->call.beginning];
    const char *outcome = line->kind == LINE_OPEN ? NULL : outcomes[line->outcome];
    if (!closes && !beginning && !outcome)
        return;
    buffer_put_text(remark, "/* ");
    if (closes)
        put_name(remark, &line->call, name);
    if (beginning)
        buffer_put_text(remark, beginning);
    if (outcome) {
        buffer_put_text(remark, closes ? ": " : beginning ? ", " : "");
        buffer_put_text(remark, outcome);
    }
    buffer_put_text(remark, " */");
}

Error *call_text_set(CallText *text, const CallLine *line)
{
    const char *name;
    TRY(find_name(text, line->call.function, &name));
    buffer_clear(&text->code);
    buffer_clear(&text->remark);
    put_code(&text->code, text->profile->events, line, name);
    put_remark(&text->remark, line, name);
    TRY(buffer_check(&text->code));
    return buffer_check(&text->remark);
}

// With at least `least` digits. There is a number on most lines, and printf would take half the
// time.
static char *put_number(char *at, uint64_t value, size_t least)
{
    char digits[20];
    size_t count = 0;
    for (; value || count < least; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count)
        *at++ = digits[--count];
    return at;
}

CallIndent call_indent(uint32_t level)
{
    CallIndent indent = {.spaces = SPACES_A_LEVEL * (level % LEVELS_INDENTED)};
    if (level >= LEVELS_INDENTED) {
        indent.depth.text[0] = '<';
        memcpy(put_number(indent.depth.text + 1, level + 1, 1), "> ", sizeof "> ");
    }
    return indent;
}

ShortText call_duration_text(uint64_t ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s "};
    size_t unit = ns >= NS_PER_SECOND ? 3 : ns >= NS_PER_MS ? 2 : ns >= NS_PER_US;
    uint64_t thousandths = unit == 3 ? ns / NS_PER_MS : unit == 2 ? ns / NS_PER_US : ns;
    ShortText text;
    char *at = put_number(text.text, unit ? thousandths / 1000 : ns, 1);
    if (unit) {
        *at++ = '.';
        at = put_number(at, thousandths % 1000, 3);
    }
    memcpy(at, units[unit], sizeof " ns");
    return text;
}

ShortText call_moment_text(uint64_t ns)
{
    ShortText text;
    char *at = put_number(text.text, ns / NS_PER_SECOND, 1);
    *at++ = '.';
    *put_number(at, ns % NS_PER_SECOND, 9) = '\0';
    return text;
}
