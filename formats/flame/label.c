#include "formats/flame/label.h"

// Moves *at past the next "::" outside brackets, or to the end. Returns about how many columns
// that stretch takes with its template arguments as an ellipsis.
static size_t pass_scope(const char **at)
{
    static const char operator_word[] = "operator";
    size_t columns = 0, angles = 0, others = 0;
    while (**at) {
        const char *start = *at;
        size_t size = 1;
        if (!angles && !others && strncmp(start, "::", 2) == 0) {
            *at += 2;
            return columns + 2;
        }
        if (strncmp(start, operator_word, strlen(operator_word)) == 0)
            size = strlen(operator_word) + strspn(start + strlen(operator_word), "<=>-");
        angles -= *start == '>' && angles;
        others -= *start == ')' && others;
        columns += angles ? 0 : size + (*start == '<');
        angles += *start == '<';
        others += *start == '(';
        *at += size;
    }
    return columns;
}

const char *label_choose(Buffer *scratch, const char *name, size_t columns)
{
    size_t needed = 0;
    for (const char *at = name; *at;)
        needed += pass_scope(&at);
    for (const char *at = name; needed > columns; name = at) {
        size_t scope = pass_scope(&at);
        if (!*at)
            break;
        needed -= scope;
    }
    size_t size = strlen(name), stem = strcspn(name, "<");
    if (needed > columns && stem && name[size - 1] == '>' && !strstr(name, "operator"))
        needed = size = stem;
    buffer_clear(scratch);
    if (needed <= columns || columns >= LEAST_CUT_COLUMNS)
        buffer_put(scratch, name, size);
    return buffer_text(scratch);
}
