#include "formats/import/pprof_pattern.h"

#include <ctype.h>

enum { LONGEST = 4096, MOST_WORK = 1 << 27, ASCII = 128 };

typedef struct PatternStep {
    char kind;   // ( | ) or 0 for a character
    char repeat; // * + ? or 0
    // For ( and |: the next | or ) of the same group, and its ).
    uint32_t next, close;
    bool takes[ASCII + 1]; // the last is for all other characters
} Step;

void pprof_pattern_free(PprofPattern *pattern)
{
    vector_free(&pattern->steps);
}

// 0 if it is a class, or otherwise no plain character.
static uint8_t take_character(const char **at, const char *special)
{
    bool is_escaped = **at == '\\';
    uint8_t byte = (uint8_t)(*at)[is_escaped];
    if (byte >= ASCII || (is_escaped ? !ispunct(byte) : strchr(special, byte) != NULL))
        return 0;
    *at += 1 + is_escaped;
    return byte;
}

static bool take_set(const char **at, Step *step)
{
    bool is_inverse = *++*at == '^';
    *at += is_inverse;
    memset(step->takes, is_inverse, sizeof step->takes);
    do {
        uint8_t first = take_character(at, "[]"), last = first;
        if (first && **at == '-' && (*at)[1] != ']') {
            ++*at;
            last = take_character(at, "[]");
        }
        if (!first || last < first)
            return false;
        memset(step->takes + first, !is_inverse, last - first + 1u);
    } while (**at != ']');
    ++*at;
    return true;
}

static bool take_step(const char **at, Step *step)
{
    if (strchr("(|)", **at)) {
        step->kind = *(*at)++;
    } else if (**at == '.') {
        memset(step->takes, true, sizeof step->takes);
        ++*at;
    } else if (**at == '[') {
        if (!take_set(at, step))
            return false;
    } else {
        uint8_t byte = take_character(at, "{^$*+?");
        if (!byte)
            return false;
        step->takes[byte] = true;
    }
    if (**at && strchr(!step->kind ? "*+?" : step->kind == ')' ? "?" : "", **at))
        step->repeat = *(*at)++;
    return true;
}

// False unless the parentheses pair up, with the first and the last step as a pair.
static bool link_groups(Step *steps, uint32_t count)
{
    uint32_t later = NO_ID; // the nearest | or ) of the group in hand
    for (uint32_t i = count; i-- > 0;) {
        Step *step = &steps[i];
        if (!step->kind)
            continue;
        if (later == NO_ID && i + 1 < count)
            return false;
        step->next = later;
        step->close = step->kind == ')' ? i : steps[later].close;
        later = step->kind == '(' ? steps[step->close].next : i;
    }
    return later == NO_ID;
}

Error *pprof_pattern_compile(PprofPattern *pattern, const char *text)
{
    pattern->is_too_intricate = true;
    if (strlen(text) > LONGEST)
        return NULL;
    TRY(vector_push(&pattern->steps, (Step){'('}));
    while (*text) {
        Step step = {0};
        if (!take_step(&text, &step))
            return NULL;
        TRY(vector_push(&pattern->steps, step));
    }
    TRY(vector_push(&pattern->steps, (Step){')'}));
    pattern->is_too_intricate = !link_groups(pattern->steps.items, (uint32_t)pattern->steps.count);
    return NULL;
}

static bool pass_character(const Step *step, const char **name)
{
    if (!**name || !step->takes[SMALLER((uint8_t) * *name, (uint8_t)ASCII)])
        return false;
    while ((*++*name & 0xc0) == 0x80)
        continue;
    return true;
}

// Each call goes to a later step, so the depth is bounded by the pattern's length.
static bool matches_from(PprofPattern *pattern, uint32_t index, const char *name)
{
    const Step *steps = pattern->steps.items;
    for (; index < pattern->steps.count; index++) {
        if (++pattern->work > MOST_WORK)
            pattern->is_too_intricate = true;
        if (pattern->is_too_intricate)
            return false;
        const Step *step = &steps[index];
        if (step->kind == '(') {
            for (uint32_t at = index; at != step->close; at = steps[at].next)
                if (matches_from(pattern, at + 1, name))
                    return true;
            if (!steps[step->close].repeat)
                return false;
        }
        if (step->kind) {
            index = step->close;
            continue;
        }
        const char *start = name;
        bool is_needed = !step->repeat || step->repeat == '+';
        if (is_needed && !pass_character(step, &name))
            return false;
        for (bool may_pass = step->repeat; may_pass; may_pass = step->repeat != '?') {
            if (matches_from(pattern, index + 1, name))
                return true;
            if (pattern->is_too_intricate || !pass_character(step, &name))
                return false;
            pattern->work += (uint64_t)(name - start);
            start = name;
        }
        pattern->work += (uint64_t)(name - start);
    }
    return !*name;
}

bool pprof_pattern_matches(PprofPattern *pattern, const char *name)
{
    return pattern->steps.count && matches_from(pattern, 0, name);
}
