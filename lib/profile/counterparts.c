#include "profile/counterparts.h"

#include "base/file.h"

// The functions of both profiles that share a module and a signature.
typedef struct {
    uint32_t module, signature;
} NamesakeKey;

typedef struct {
    NamesakeKey key;
    IdVector own, base;
} Namesakes;

typedef enum { BY_SIGNATURE, BY_NAME, BY_NAME_IN_ANY_MODULE } Strictness;

typedef struct {
    const Profile *profile, *base;
    Strictness strictness;
    Strings signatures;
    TABLE(Namesakes) groups;
} Matcher;

static void matcher_free(Matcher *matcher)
{
    strings_free(&matcher->signatures);
    VECTOR_EACH (group, &matcher->groups) {
        vector_free(&group->own);
        vector_free(&group->base);
    }
    table_free(&matcher->groups);
}

void counterparts_free(Counterparts *found)
{
    free(TAKE(found->modules));
    free(TAKE(found->functions));
}

// Without its version: "libz" for libz.so.1.2.13.
static size_t stem_length(const char *name)
{
    const char *suffix = strstr(name, ".so");
    return suffix ? (size_t)(suffix - name) : strlen(name);
}

static bool same_text(const Matcher *matcher, StringId own, StringId base)
{
    return strcmp(profile_text(matcher->profile, own), profile_text(matcher->base, base)) == 0;
}

static bool same_build(const Matcher *matcher, const Module *own, const Module *base)
{
    return same_text(matcher, own->build_id, base->build_id) &&
           (own->build_id || same_text(matcher, own->path, base->path));
}

// Higher is closer; 0 is no match.
static int module_likeness(const Matcher *matcher, const Module *own, const Module *base)
{
    const char *a = profile_text(matcher->profile, own->name);
    const char *b = profile_text(matcher->base, base->name);
    if (own->kind != base->kind)
        return 0;
    if (same_build(matcher, own, base))
        return 3;
    if (strcmp(a, b) == 0)
        return 2;
    return stem_length(a) == stem_length(b) && strncmp(a, b, stem_length(a)) == 0;
}

// People compare ./old with ./new: programs that are left over are paired in the order they ran.
static void pair_renamed_programs(const Matcher *matcher, uint32_t *modules, bool *taken)
{
    uint32_t own = 0;
    for (size_t base = 0; base < matcher->base->modules.count; base++) {
        if (modules[base] != NO_ID || matcher->base->modules.items[base].kind != MODULE_PROGRAM)
            continue;
        while (own < matcher->profile->modules.count &&
               (taken[own] || matcher->profile->modules.items[own].kind != MODULE_PROGRAM))
            own++;
        if (own < matcher->profile->modules.count)
            modules[base] = own++;
    }
}

static Error *match_modules(const Matcher *matcher, uint32_t *modules)
{
    AUTO_FREE bool *taken = NULL;
    TRY(ALLOCATE(&taken, matcher->profile->modules.count));
    for (size_t base = 0; base < matcher->base->modules.count; base++) {
        int best = 0;
        for (uint32_t own = 0; own < matcher->profile->modules.count; own++) {
            int likeness = module_likeness(matcher, &matcher->profile->modules.items[own],
                                           &matcher->base->modules.items[base]);
            if (likeness > best) {
                best = likeness;
                modules[base] = own;
            }
        }
        if (best)
            taken[modules[base]] = true;
    }
    pair_renamed_programs(matcher, modules, taken);
    return NULL;
}

static Error *add_to_group(Matcher *matcher, bool of_base, uint32_t id, uint32_t module)
{
    const Profile *source = of_base ? matcher->base : matcher->profile;
    const Function *function = profile_function(source, id);
    NamesakeKey key = {matcher->strictness == BY_NAME_IN_ANY_MODULE ? MODULE_ID_NONE : module};
    TRY(strings_add(&matcher->signatures,
                    profile_text(source, matcher->strictness >= BY_NAME ? function->name
                                                                        : function->key.signature),
                    &key.signature));
    Namesakes *group;
    TRY(table_put(&matcher->groups, &key, &group));
    return vector_push(of_base ? &group->base : &group->own, id);
}

// Groups those that have no counterpart yet.
static Error *group_functions(Matcher *matcher, const Counterparts *found)
{
    AUTO_FREE bool *taken = NULL;
    TRY(ALLOCATE(&taken, matcher->profile->functions.count));
    for (uint32_t id = 0; id < matcher->base->functions.count; id++)
        if (found->functions[id] != NO_ID)
            taken[found->functions[id]] = true;
    for (uint32_t id = 0; id < matcher->profile->functions.count; id++)
        if (!taken[id])
            TRY(add_to_group(matcher, false, id,
                             profile_function(matcher->profile, id)->key.module));
    for (uint32_t id = 0; id < matcher->base->functions.count; id++) {
        const Function *function = profile_function(matcher->base, id);
        uint32_t module = found->modules[function->key.module];
        bool may_be_anywhere = matcher->strictness == BY_NAME_IN_ANY_MODULE && !function->unnamed;
        if ((module != NO_ID || may_be_anywhere) && found->functions[id] == NO_ID &&
            (!function->unnamed || !strstr(profile_text(matcher->base, function->name), "+0x") ||
             same_build(matcher, &matcher->profile->modules.items[module],
                        profile_module_of(matcher->base, id))))
            TRY(add_to_group(matcher, true, id, module));
    }
    return NULL;
}

// How many of the last characters of their files' paths two functions share; 0 unless that is at
// least the whole name of the file.
static size_t file_likeness(const Matcher *matcher, uint32_t own, uint32_t base)
{
    const char *a =
        profile_text(matcher->profile, profile_function(matcher->profile, own)->key.file);
    const char *b = profile_text(matcher->base, profile_function(matcher->base, base)->key.file);
    if (strcmp(path_base_name(a), path_base_name(b)) != 0)
        return 0;
    size_t shared = 0, a_length = strlen(a), b_length = strlen(b);
    while (shared < SMALLER(a_length, b_length) &&
           a[a_length - 1 - shared] == b[b_length - 1 - shared])
        shared++;
    return shared + 1;
}

static int by_line(const void *left, const void *right, void *profile)
{
    return COMPARE(profile_function(profile, *(const uint32_t *)left)->key.line,
                   profile_function(profile, *(const uint32_t *)right)->key.line);
}

// Namesakes pair one to one: with the likest file, and within a file in the order of their lines,
// which an edit above them leaves as it was. Where some are missing, lines that have not moved go
// first.
static void pair_namesakes(const Matcher *matcher, Namesakes *group, uint32_t *found)
{
    if (group->own.count == 1 && group->base.count == 1) {
        found[group->base.items[0]] = group->own.items[0];
        return;
    }
    vector_sort_with(&group->own, by_line, (void *)matcher->profile);
    vector_sort_with(&group->base, by_line, (void *)matcher->base);
    bool same_count = group->own.count == group->base.count;
    for (int needs_same_line = !same_count; needs_same_line >= 0; needs_same_line--) {
        VECTOR_EACH (base, &group->base) {
            uint32_t *best = NULL, line = profile_function(matcher->base, *base)->key.line;
            size_t most = 0;
            VECTOR_EACH (own, &group->own) {
                if (*own == NO_ID || found[*base] != NO_ID ||
                    (needs_same_line && profile_function(matcher->profile, *own)->key.line != line))
                    continue;
                size_t likeness = file_likeness(matcher, *own, *base);
                best = likeness > most ? own : best;
                most = LARGER(most, likeness);
            }
            if (best) {
                found[*base] = *best;
                *best = NO_ID;
            }
        }
    }
}

static Error *match_functions(Counterparts *found, const Profile *profile, const Profile *base,
                              Strictness strictness)
{
    SCOPED(matcher_free) Matcher matcher = {profile, base, strictness};
    TRY(group_functions(&matcher, found));
    VECTOR_EACH (group, &matcher.groups)
        pair_namesakes(&matcher, group, found->functions);
    return NULL;
}

Error *counterparts_find(Counterparts *found, const Profile *profile, const Profile *base)
{
    TRY(memory_allocate_ids(base->modules.count, &found->modules));
    TRY(memory_allocate_ids(base->functions.count, &found->functions));
    TRY(match_modules(&(Matcher){profile, base}, found->modules));
    TRY(match_functions(found, profile, base, BY_SIGNATURE));
    // The change being measured may well be to a function's parameters.
    TRY(match_functions(found, profile, base, BY_NAME));
    // Another tool's file may have no modules, or take a program for a library.
    return profile->recording.format || base->recording.format
               ? match_functions(found, profile, base, BY_NAME_IN_ANY_MODULE)
               : NULL;
}

typedef struct {
    StringId signature, module, file;
    uint32_t line;
} NameIds;

static NameIds find_name(const Strings *strings, FunctionName name)
{
    return (NameIds){strings_find(strings, name.signature), strings_find(strings, name.module),
                     strings_find(strings, name.file), name.line};
}

Error *counterparts_find_exact(const Profile *profile, const Profile *other, uint32_t **functions)
{
    typedef struct {
        NameIds name;
        uint32_t function;
    } Known;
    AUTO_TABLE TABLE(Known) known = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        NameIds name = find_name(&profile->strings, profile_function_name(profile, id));
        Known *entry;
        TRY(table_put(&known, &name, &entry));
        entry->function = id;
    }
    TRY(memory_allocate_ids(other->functions.count, functions));
    for (uint32_t id = 0; id < other->functions.count; id++) {
        FunctionName name = profile_function_name(other, id);
        NameIds ids = find_name(&profile->strings, name);
        const Known *twin = table_find(&known, &ids);
        // A text that the profile lacks has the id of the empty one.
        if (twin && profile_function_is(profile, twin->function, &name))
            (*functions)[id] = twin->function;
    }
    return NULL;
}
