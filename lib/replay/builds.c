#include "replay/builds.h"

#include "base/file.h"

void builds_free(Builds *builds)
{
    table_free(&builds->functions);
}

static Error *learn(Builds *builds, BuildFunctionKey key, uint32_t function, const Profile *profile)
{
    size_t known = builds->functions.count;
    BuildFunction *entry;
    TRY(table_put(&builds->functions, &key, &entry));
    if (builds->functions.count > known)
        entry->function = function;
    else if (entry->function != NO_ID &&
             profile_module_of(profile, entry->function) == profile_module_of(profile, function))
        entry->function = NO_ID;
    return NULL;
}

static Error *learn_new_functions(Builds *builds, Profile *profile)
{
    for (; builds->known < profile->functions.count; builds->known++) {
        uint32_t id = (uint32_t)builds->known;
        FunctionKey own = profile_function(profile, id)->key;
        const Module *module = profile_module_of(profile, id);
        BuildFunctionKey key = {module->kind, module->name, own.signature, .line = own.line};
        TRY(strings_add(&profile->strings, path_base_name(profile_text(profile, own.file)),
                        &key.file));
        TRY(learn(builds, key, id, profile));
        key.line = NO_ID;
        TRY(learn(builds, key, id, profile));
    }
    return NULL;
}

// An edit moves a function to another line, so that counts only where it tells namesakes apart.
static uint32_t find(const Builds *builds, BuildFunctionKey key)
{
    const BuildFunction *entry = table_find(&builds->functions, &key);
    key.line = NO_ID;
    entry = entry ?: table_find(&builds->functions, &key);
    return entry ? entry->function : NO_ID;
}

Error *builds_find_counterparts(Builds *builds, Transfer *transfer)
{
    Profile *profile = transfer->profile;
    TRY(learn_new_functions(builds, profile));
    if (transfer->module == MODULE_ID_NONE)
        return NULL;
    const Module *module = &profile->modules.items[transfer->module];
    const Strings *texts = &transfer->names->strings, *known = &profile->strings;
    for (size_t i = 0; i < transfer->names->functions.count; i++) {
        const NamedFunction *function = &transfer->names->functions.items[i];
        BuildFunctionKey key = {
            module->kind,
            function->owner ? strings_find(known, strings_get(texts, function->owner))
                            : module->name,
            strings_find(known, strings_get(texts, function->names.signature)),
            strings_find(known, path_base_name(strings_get(texts, function->key.file))),
            function->key.line};
        uint32_t found = find(builds, key);
        // A name that is made from an address means nothing in other code.
        if (found != NO_ID &&
            (!function->unnamed || modules_share_places(module, profile_module_of(profile, found))))
            transfer->ids.functions[i] = found;
    }
    return NULL;
}
