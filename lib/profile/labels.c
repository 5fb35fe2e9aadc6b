// Gives each function a label that tells it from its namesakes.
#include "base/file.h"
#include "profile/counterparts.h"

typedef Error *Relabel(Profile *profile, Function *function);

static Error *label_by_signature(Profile *profile, Function *function)
{
    function->label = function->key.signature;
    return NULL;
}

static Error *label_by_place(Profile *profile, Function *function)
{
    if (!function->key.file)
        return NULL;
    const char *label = profile_text(profile, function->label);
    const char *file = path_base_name(profile_text(profile, function->key.file));
    if (!function->key.line)
        return strings_add_format(&profile->strings, &function->label, "%s (%s)", label, file);
    return strings_add_format(&profile->strings, &function->label, "%s (%s:%u)", label, file,
                              function->key.line);
}

static Error *relabel_namesakes(Profile *profile, Relabel *relabel)
{
    typedef struct {
        uint32_t module_and_label[2];
        uint32_t users;
    } Use;
    AUTO_TABLE TABLE(Use) uses = {0};
    AUTO_FREE uint32_t *use_of = NULL;
    TRY(ALLOCATE(&use_of, profile->functions.count));
    for (size_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        uint32_t key[2] = {function->key.module, function->label};
        TRY(table_intern(&uses, &key, &use_of[i]));
        uses.items[use_of[i]].users++;
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        if (uses.items[use_of[i]].users > 1)
            TRY(relabel(profile, &profile->functions.items[i]));
    return NULL;
}

static int by_label(const void *left, const void *right, void *profile)
{
    return strcmp(profile_label(profile, *(const uint32_t *)left),
                  profile_label(profile, *(const uint32_t *)right));
}

static Error *rank_labels(Profile *profile)
{
    AUTO_VECTOR IdVector order = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++)
        TRY(vector_push(&order, id));
    vector_sort_with(&order, by_label, profile);
    TRY(vector_resize(&profile->label_ranks, order.count));
    uint32_t rank = 0;
    VECTOR_EACH (id, &order) {
        rank += id > order.items && by_label(id - 1, id, profile) != 0;
        profile->label_ranks.items[*id] = rank;
    }
    return NULL;
}

Error *profile_label_functions(Profile *profile)
{
    VECTOR_EACH (function, &profile->functions)
        function->label = function->name;
    TRY(relabel_namesakes(profile, label_by_signature));
    TRY(relabel_namesakes(profile, label_by_place));
    return rank_labels(profile);
}

Error *profile_label_as_in(Profile *part, const Profile *whole)
{
    AUTO_FREE uint32_t *twins = NULL;
    TRY(counterparts_find_exact(whole, part, &twins));
    for (uint32_t id = 0; id < part->functions.count; id++)
        if (twins[id] != NO_ID)
            TRY(strings_add(&part->strings, profile_label(whole, twins[id]),
                            &part->functions.items[id].label));
    return rank_labels(part);
}
