#include "profile/lookup.h"

#include "base/spelling.h"
#include "base/text.h"
#include "profile/totals.h"

enum { MOST_LISTED = 6, LISTED_WIDTH = 100 };

// From best to worst.
typedef enum {
    MATCH_LABEL,
    MATCH_NAME,
    MATCH_UNQUALIFIED,
    MATCH_PART,
    MATCH_MISSPELT,
    MATCH_NONE,
} Match;

static bool ends_with_part(const char *name, const char *wanted)
{
    size_t length = strlen(name), size = strlen(wanted);
    return length >= size && strcmp(name + length - size, wanted) == 0 &&
           (length == size || strchr(":.", name[length - size - 1]));
}

static Match match(const Profile *profile, uint32_t id, const char *wanted, Buffer *scratch)
{
    const Function *function = profile_function(profile, id);
    const char *name = profile_text(profile, function->name);
    if (strcmp(profile_label(profile, id), wanted) == 0)
        return MATCH_LABEL;
    if (strcmp(name, wanted) == 0 ||
        strcmp(profile_text(profile, function->key.signature), wanted) == 0 ||
        (function->symbol && strcmp(profile_text(profile, function->symbol), wanted) == 0))
        return MATCH_NAME;
    const char *bare = text_without_templates(scratch, name);
    if (ends_with_part(name, wanted) || ends_with_part(bare, wanted))
        return MATCH_UNQUALIFIED;
    if (strstr(profile_label(profile, id), wanted))
        return MATCH_PART;
    const char *colon = strrchr(bare, ':');
    size_t allowed = 1 + strlen(wanted) / 4;
    if (spelling_distance(bare, wanted) <= allowed || strcasestr(bare, wanted) ||
        (colon && spelling_distance(colon + 1, wanted) <= allowed))
        return MATCH_MISSPELT;
    return MATCH_NONE;
}

static const char *module_name(const Profile *profile, uint32_t function)
{
    return profile_text(profile, profile_module_of(profile, function)->name);
}

static Error *best_matches(const Totals *totals, const char *wanted, IdVector *found, Match *best)
{
    const Profile *profile = totals->slice->profile;
    const char *at_sign = strrchr(wanted, '@');
    AUTO_FREE char *before_at = NULL;
    TRY(memory_format(&before_at, "%.*s", at_sign ? (int)(at_sign - wanted) : 0, wanted));
    SCOPED(buffer_free) Buffer scratch = {0};
    *best = MATCH_NONE;
    VECTOR_EACH (group, &totals->groups) {
        bool in_module = at_sign && strcmp(module_name(profile, group->key.id), at_sign + 1) == 0;
        Match quality = match(profile, group->key.id, in_module ? before_at : wanted, &scratch);
        if (quality < *best) {
            *best = quality;
            found->count = 0;
        }
        if (quality == *best && quality != MATCH_NONE)
            TRY(vector_push(found, group->key.id));
    }
    return buffer_check(&scratch);
}

// A label too long to show whole could not be pasted back, so it is offered as `wanted`#N.
static const char *list_candidates(const Profile *profile, const char *wanted,
                                   const IdVector *found, Buffer *list)
{
    bool one_module = true, are_whole = true;
    VECTOR_EACH (id, found) {
        one_module &= profile_module_of(profile, *id) == profile_module_of(profile, *found->items);
        are_whole &= strlen(profile_label(profile, *id)) <= LISTED_WIDTH;
    }
    for (size_t i = 0; i < SMALLER(found->count, MOST_LISTED); i++) {
        buffer_put_text(list, i ? ", '" : "'");
        if (!are_whole && wanted)
            buffer_put_format(list, "%s#%zu' (", wanted, i + 1);
        text_fit(list, profile_label(profile, found->items[i]), LISTED_WIDTH, "...");
        if (!one_module)
            buffer_put_format(list, "@%s", module_name(profile, found->items[i]));
        buffer_put_text(list, !are_whole && wanted ? ")" : "'");
    }
    if (found->count > MOST_LISTED)
        buffer_put_format(list, " and %zu more", found->count - MOST_LISTED);
    return buffer_text(list);
}

// Removes a final "#N" and returns N, or 0.
static size_t take_number(char *name)
{
    char *mark = strrchr(name, '#');
    if (!mark || !mark[1] || mark[1 + strspn(mark + 1, "0123456789")])
        return 0;
    *mark = '\0';
    return strtoul(mark + 1, NULL, 10);
}

Error *lookup_function(const Slice *slice, const char *wanted, uint32_t *function)
{
    SCOPED(totals_free) Totals totals = {0};
    TRY(totals_compute(&totals, slice, BY_FUNCTION));
    totals_sort(&totals, SORT_TOTAL);
    AUTO_VECTOR IdVector found = {0};
    Match best;
    TRY(best_matches(&totals, wanted, &found, &best));
    AUTO_FREE char *plain = NULL;
    SCOPED(buffer_free) Buffer scratch = {0};
    TRY(memory_format(&plain, "%s", text_unshortened(&scratch, wanted)));
    size_t number = take_number(plain);
    if (best >= MATCH_MISSPELT && strcmp(plain, wanted) != 0) {
        found.count = 0;
        TRY(best_matches(&totals, plain, &found, &best));
        if (best < MATCH_MISSPELT && number && number <= found.count) {
            *function = found.items[number - 1];
            return NULL;
        }
    }
    const char *missing = slice->metric->calls ? "calls of" : "samples in";
    if (!found.count)
        return error_new("no %s a function named '%s'; 'dprof report' lists those that "
                         "have some, and -i FILE names a trace",
                         missing, wanted);
    if (found.count == 1 && best != MATCH_MISSPELT) {
        *function = found.items[0];
        return NULL;
    }
    SCOPED(buffer_free) Buffer list = {0};
    const char *candidates =
        list_candidates(slice->profile, best == MATCH_MISSPELT ? NULL : plain, &found, &list);
    if (best == MATCH_MISSPELT)
        return error_new("no %s a function named '%s'; did you mean %s?", missing, wanted,
                         candidates);
    return error_new("'%s' fits %zu functions; choose one of %s", wanted, found.count, candidates);
}
