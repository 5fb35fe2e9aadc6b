#include "formats/import/pprof_pruning.h"

#include <ctype.h>
#include <regex.h>

typedef struct {
    regex_t regex;
    bool is_compiled;
} Pattern;

static void pattern_free(Pattern *pattern)
{
    if (pattern->is_compiled)
        regfree(&pattern->regex);
}

// Leaves out what RE2 and POSIX read differently, and what costs regcomp without bound.
static bool is_plain(const char *text)
{
    enum { LONGEST = 4096, MOST_PLUSES = 8, MOST_STARS = 64, DEEPEST = 4 };
    size_t pluses = 0, stars = 0;
    int depth = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '\\') {
            if (!ispunct((uint8_t) * ++at) || strchr("<>`'", *at))
                return false;
            continue;
        }
        pluses += *at == '+';
        stars += *at == '*' || *at == '?';
        depth += (*at == '(') - (*at == ')');
        if (strchr("{^$", *at) && !(*at == '^' && at > text && at[-1] == '['))
            return false;
        if (depth < 0 || depth > DEEPEST || (at[1] && strchr("(*+?", *at) && strchr("*+?", at[1])))
            return false;
    }
    return pluses <= MOST_PLUSES && stars <= MOST_STARS && strlen(text) <= LONGEST;
}

static Error *compile(const char *text, Pattern *pattern)
{
    AUTO_FREE char *whole = NULL;
    TRY(memory_format(&whole, "^(%s)$", text));
    pattern->is_compiled =
        is_plain(text) && regcomp(&pattern->regex, whole, REG_EXTENDED | REG_NOSUB) == 0;
    return NULL;
}

static bool matches(const Pattern *pattern, const char *name)
{
    return pattern->is_compiled && regexec(&pattern->regex, name, 0, NULL, 0) == 0;
}

Error *pprof_find_dropped(PprofMessage *message, bool **dropped)
{
    Profile *profile = message->import->profile;
    StringId drop_text, keep_text;
    TRY(pprof_string(message, message->drop_frames, &drop_text));
    TRY(pprof_string(message, message->keep_frames, &keep_text));
    if (!drop_text)
        return NULL;
    SCOPED(pattern_free) Pattern drop = {0};
    SCOPED(pattern_free) Pattern keep = {0};
    TRY(compile(profile_text(profile, drop_text), &drop));
    if (keep_text)
        TRY(compile(profile_text(profile, keep_text), &keep));
    if (!drop.is_compiled || (keep_text && !keep.is_compiled))
        return profile_add_note(profile, "the file's pattern of frames to drop is too intricate to "
                                         "apply, so all are shown; --hide drops frames");
    TRY(ALLOCATE(dropped, profile->functions.count));
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const char *name = profile_text(profile, profile_function(profile, id)->name);
        (*dropped)[id] = matches(&drop, name) && !matches(&keep, name);
    }
    return NULL;
}

void pprof_prune(const Profile *profile, const bool *dropped, IdVector *frames)
{
    bool has_own = false;
    for (size_t i = 0; i < frames->count; i++) {
        if (!dropped[profile->frames.items[frames->items[i]].function])
            has_own = true;
        else if (has_own)
            frames->count = i;
    }
}
