#include "naming/transfer.h"

#include "base/file.h"
#include "object/object.h"

void transfer_free(Transfer *transfer)
{
    name_map_free(&transfer->ids);
}

static Error *transfer_string(Transfer *transfer, StringId source, StringId *id)
{
    *id = source;
    return name_map_string(&transfer->ids, transfer->names, &transfer->profile->strings, id);
}

Error *transfer_start(Transfer *transfer, Profile *profile, const Names *names, Module module)
{
    *transfer = (Transfer){profile, names, MODULE_ID_NONE};
    TRY(name_map_init(&transfer->ids, names));
    if (module.kind == MODULE_NONE)
        return NULL;
    TRY(strings_add(&profile->strings, path_base_name(module.identity->path), &module.name));
    TRY(transfer_string(transfer, names->symbols, &module.symbols));
    TRY(transfer_string(transfer, names->debug_file, &module.debug_file));
    TRY(transfer_string(transfer, names->advice, &module.advice));
    if (names->warning)
        TRY(profile_add_note(profile, "%s", strings_get(&names->strings, names->warning)));
    if (module.kind != MODULE_PROGRAM && module.kind != MODULE_LIBRARY)
        module.identity = NULL;
    else if (!(module.identity =
                   arena_copy(&profile->arena, module.identity, sizeof(ObjectIdentity))))
        return error_no_memory();
    transfer->module = (uint32_t)profile->modules.count;
    return vector_push(&profile->modules, module);
}

// The trace has one module for the whole kernel, and says of each symbol whose it is.
static Error *add_kernel_module(Transfer *transfer, StringId owner, uint32_t *id)
{
    Profile *profile = transfer->profile;
    Module module = profile->modules.items[transfer->module];
    TRY(transfer_string(transfer, owner, &module.name));
    module.path = module.name;
    module.advice = 0;
    for (*id = transfer->module; *id < profile->modules.count; ++*id)
        if (profile->modules.items[*id].name == module.name)
            return NULL;
    return vector_push(&profile->modules, module);
}

static Error *transfer_function(Transfer *transfer, uint32_t index, uint32_t *id)
{
    uint32_t *known = &transfer->ids.functions[index];
    if (*known == NO_ID) {
        const NamedFunction *source = &transfer->names->functions.items[index];
        Function function = {.key = {transfer->module, .line = source->key.line},
                             .unnamed = source->unnamed};
        TRY(transfer_string(transfer, source->names.signature, &function.key.signature));
        TRY(transfer_string(transfer, source->key.file, &function.key.file));
        TRY(transfer_string(transfer, source->names.name, &function.name));
        TRY(transfer_string(transfer, source->names.symbol, &function.symbol));
        if (source->owner)
            TRY(add_kernel_module(transfer, source->owner, &function.key.module));
        TRY(profile_add_function(transfer->profile, &function, known));
    }
    *id = *known;
    return NULL;
}

bool modules_share_places(const Module *a, const Module *b)
{
    return a == b || !a->identity || (a->build_id && a->build_id == b->build_id);
}

Error *transfer_place(Transfer *transfer, size_t place, uint64_t offset, IdVector *frames)
{
    FrameSpan span = transfer->names->places.items[place];
    for (uint32_t i = 0; i < span.count; i++) {
        const NamedFrame *source = &transfer->names->frames.items[span.first + i];
        Frame frame = {.offset = transfer->module == MODULE_ID_NONE ? 0 : offset,
                       .line = source->line,
                       .inlined = i > 0};
        TRY(transfer_function(transfer, source->function, &frame.function));
        TRY(transfer_string(transfer, source->file, &frame.file));
        const Profile *profile = transfer->profile;
        if (!modules_share_places(&profile->modules.items[transfer->module],
                                  profile_module_of(profile, frame.function)))
            frame.offset = frame.line = frame.file = 0;
        uint32_t id;
        TRY(table_intern(&transfer->profile->frames, &frame, &id));
        TRY(vector_push(frames, id));
    }
    return NULL;
}
