#include "base/text.h"

#include <wchar.h>

enum { LONGEST_CHARACTER = 4 };

Character text_decode(const char *text)
{
    static const uint32_t lowest_code[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    Character invalid = {bytes[0], 1, false};
    if (bytes[0] < 0x80)
        return (Character){bytes[0], 1, true};
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return invalid;
    uint8_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7fu >> size);
    for (uint8_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    if (code < lowest_code[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return invalid;
    return (Character){code, size, true};
}

bool text_is_printable(Character character)
{
    uint32_t code = character.code;
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return character.valid && !is_control && !moves_text && code != 0xfffe && code != 0xffff;
}

// Most text is all printable ASCII, which needs no decoding.
static size_t simple_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

void text_escape(Buffer *out, const char *text)
{
    const char *plain = text;
    text += simple_length(text);
    while (*text) {
        Character character = text_decode(text);
        if (!text_is_printable(character)) {
            buffer_put(out, plain, (size_t)(text - plain));
            for (uint8_t i = 0; i < character.size; i++)
                buffer_put_format(out, "\\x%02x", (uint8_t)text[i]);
            plain = text + character.size;
        }
        text += character.size;
    }
    buffer_put(out, plain, (size_t)(text - plain));
}

size_t text_character_width(Character character)
{
    int width = character.code < 0x80 ? 1 : wcwidth((wchar_t)character.code);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
    size_t width = simple_length(text);
    for (text += width; *text;) {
        Character character = text_decode(text);
        width += text_character_width(character);
        text += character.size;
    }
    return width;
}

// The length of a C++ operator's name, whose angle brackets do not pair, or 0.
static size_t operator_length(const char *text)
{
    static const char *const names[] = {"operator<=>", "operator<<", "operator>>",
                                        "operator->",  "operator<",  "operator>"};
    for (size_t i = 0; *text == 'o' && i < COUNT_OF(names); i++)
        if (strncmp(text, names[i], strlen(names[i])) == 0)
            return strlen(names[i]);
    return strncmp(text, "->", 2) == 0 ? 2 : 0;
}

// Copies the text with whatever lies inside more than `kept_depth` angle brackets left out.
// Returns false if the brackets do not pair.
static bool elide_templates(Buffer *out, const char *text, size_t kept_depth, const char *ellipsis)
{
    size_t depth = 0;
    buffer_clear(out);
    for (const char *at = text; *at;) {
        size_t size = operator_length(at);
        // A leading bracket is Rust's <Type as Trait>, the heart of the name.
        if (!size && *at == '<' && at == text)
            kept_depth++;
        if (!size && *at == '>' && depth-- == 0)
            return false;
        if (depth <= kept_depth)
            buffer_put(out, at, LARGER(size, 1));
        if (!size && *at == '<' && depth++ == kept_depth)
            buffer_put_text(out, ellipsis);
        at += LARGER(size, 1);
    }
    return depth == 0;
}

// With `keeps_end`, a third is from the start and the rest from the end, where a qualified name
// says most.
static size_t cut(Buffer *out, const char *text, size_t width, const char *ellipsis, bool keeps_end)
{
    size_t left = text_width(text), used = text_width(ellipsis);
    if (width < used) {
        ellipsis = "";
        used = 0;
    }
    const char *at = text;
    for (size_t head_end = keeps_end ? used + (width - used) / 3 : width;;) {
        Character character = text_decode(at);
        if (used + text_character_width(character) > head_end)
            break;
        used += text_character_width(character);
        left -= text_character_width(character);
        at += character.size;
    }
    buffer_put(out, text, (size_t)(at - text));
    buffer_put_text(out, ellipsis);
    while (*at && (used + left > width || !keeps_end)) {
        Character character = text_decode(at);
        left -= text_character_width(character);
        at += character.size;
    }
    buffer_put_text(out, at);
    return used + left;
}

// Copies the text with its last parameter list left out; false if it does not end in one.
static bool elide_parameters(Buffer *out, const char *text, const char *ellipsis)
{
    const char *close = strrchr(text, ')');
    size_t depth = 0;
    for (const char *at = close; at && at > text && !strstr(close, "::"); at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth)
            continue;
        buffer_put_format(out, "%.*s%s%s", (int)(at + 1 - text), text, ellipsis, close);
        return close - at > 1;
    }
    return false;
}

// Keeps the outermost scope and as many of the innermost as fit: "std::...::_Executor::_M_dfs".
// A narrow space has room only for the innermost. Returns false if not even that fits.
static bool elide_scopes(Buffer *out, const char *text, size_t width, const char *ellipsis)
{
    const char *first = strstr(text, "::");
    for (int keeps_first = 1; first && keeps_first >= 0; keeps_first--) {
        for (const char *at = first; at; at = strstr(at + 2, "::")) {
            buffer_clear(out);
            buffer_put(out, text, keeps_first ? (size_t)(first - text) + 2 : 0);
            buffer_put_text(out, ellipsis);
            buffer_put_text(out, at + (keeps_first ? 0 : 2));
            if (text_width(buffer_text(out)) <= width)
                return true;
        }
    }
    return false;
}

size_t text_fit(Buffer *out, const char *text, size_t width, const char *ellipsis)
{
    // In a narrow space, two scraps of a name would say less than its start alone.
    enum { DEEPEST_KEPT = 3, NARROW = 20, LONGEST_SCOPED = 1000 };
    SCOPED(buffer_free) Buffer escaped = {0};
    SCOPED(buffer_free) Buffer elided = {0};
    text_escape(&escaped, text);
    const char *whole = buffer_text(&escaped), *best = whole;
    for (size_t depth = DEEPEST_KEPT + 1; depth-- > 0 && text_width(best) > width;)
        best = elide_templates(&elided, whole, depth, ellipsis) ? buffer_text(&elided) : whole;
    SCOPED(buffer_free) Buffer bare = {0};
    if (text_width(best) > width && elide_parameters(&bare, best, ellipsis))
        best = buffer_text(&bare);
    SCOPED(buffer_free) Buffer shortest = {0};
    if (text_width(best) > width && strlen(best) < LONGEST_SCOPED &&
        elide_scopes(&shortest, best, width, ellipsis))
        best = buffer_text(&shortest);
    out->failed |= escaped.failed || elided.failed || bare.failed || shortest.failed;
    if (text_width(best) > width)
        return cut(out, best, width, ellipsis, width >= NARROW);
    buffer_put_text(out, best);
    return text_width(best);
}

size_t text_clip(Buffer *out, const char *text, size_t width, const char *ellipsis)
{
    SCOPED(buffer_free) Buffer escaped = {0};
    text_escape(&escaped, text);
    const char *whole = buffer_text(&escaped);
    out->failed |= escaped.failed;
    if (text_width(whole) > width)
        return cut(out, whole, width, ellipsis, false);
    buffer_put_text(out, whole);
    return text_width(whole);
}

void text_quote_for_shell(Buffer *out, const char *word)
{
    bool is_plain = *word && !strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~");
    buffer_put_text(out, is_plain ? "" : "'");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_put_text(out, "'\\''");
        else
            buffer_put(out, word, 1);
    }
    buffer_put_text(out, is_plain ? "" : "'");
}

static void put_quoted(Buffer *out, Bytes text, char quote, size_t longest_character)
{
    static const char special[] = "\n\t\r\\", letters[] = "ntr\\";
    buffer_put(out, &quote, 1);
    for (size_t at = 0; at < text.size;) {
        char next[LONGEST_CHARACTER + 1] = "";
        memcpy(next, text.data + at, SMALLER(text.size - at, longest_character));
        Character character = text_decode(next);
        const char *known = *next ? strchr(special, *next) : NULL;
        if (known || *next == quote)
            buffer_put(out, (char[]){'\\', *(known ? &letters[known - special] : next)}, 2);
        else if (text_is_printable(character))
            buffer_put(out, next, character.size);
        else
            for (uint8_t i = 0; i < character.size; i++)
                buffer_put_format(out, "\\x%02x", (uint8_t)next[i]);
        at += character.size;
    }
    buffer_put(out, &quote, 1);
}

void text_quote_for_c(Buffer *out, Bytes text, char quote)
{
    put_quoted(out, text, quote, LONGEST_CHARACTER);
}

void text_quote_bytes(Buffer *out, Bytes bytes)
{
    put_quoted(out, bytes, '"', 1);
}

const char *text_without_templates(Buffer *scratch, const char *name)
{
    size_t depth = 0;
    buffer_clear(scratch);
    for (const char *at = name; *at; at++) {
        depth += *at == '<' && at > name;
        if (!depth)
            buffer_put(scratch, at, 1);
        depth -= *at == '>' && depth;
    }
    return buffer_text(scratch);
}

const char *text_unshortened(Buffer *scratch, const char *name)
{
    static const char *const ellipses[] = {"…", "..."};
    if (!strstr(name, ellipses[0]) && !strstr(name, ellipses[1]))
        return name;
    char *bare = (char *)text_without_templates(scratch, name);
    for (size_t i = 0; i < COUNT_OF(ellipses); i++) {
        for (char *at; (at = strstr(bare, ellipses[i]));) {
            if (at > bare && at[-1] == '(')
                at[-1] = '\0';
            else
                bare = at + strlen(ellipses[i]) + strspn(at + strlen(ellipses[i]), ":");
        }
    }
    return bare;
}
