#include "replay/transfer.h"

#include "base/file.h"
#include "replay/naming.h"

void named_frames_free(NamedFrames *named)
{
    free(TAKE(named->spans));
    free(TAKE(named->modules));
    vector_free(&named->frames);
}

// Carries one module's names over into the profile.
typedef struct {
    Profile *profile;
    const Names *names;
    uint32_t module;
    NameMap ids; // the profile's, for the module's
} Transfer;

static void transfer_free(Transfer *transfer)
{
    name_map_free(&transfer->ids);
}

static Error *transfer_string(Transfer *transfer, StringId source, StringId *id)
{
    *id = source;
    return name_map_string(&transfer->ids, transfer->names, &transfer->profile->strings, id);
}

static Error *transfer_module(Transfer *transfer, const RawModule *source)
{
    static const ModuleKind kinds[] = {[TRACE_MODULE_PROGRAM] = MODULE_PROGRAM,
                                       [TRACE_MODULE_LIBRARY] = MODULE_LIBRARY,
                                       [TRACE_MODULE_KERNEL] = MODULE_KERNEL,
                                       [TRACE_MODULE_JIT] = MODULE_JIT,
                                       [TRACE_MODULE_UNKNOWN] = MODULE_NONE};
    Profile *profile = transfer->profile;
    const TraceMapping *mapping = &source->mapping;
    Module module = {kinds[source->key.kind], (StringId)source->key.path, .start = mapping->start,
                     .limit = mapping->start + mapping->size, .file_offset = mapping->offset};
    transfer->module = MODULE_ID_NONE;
    if (module.kind == MODULE_NONE)
        return NULL;
    TRY(strings_add(&profile->strings, path_base_name(source->identity.path), &module.name));
    TRY(strings_add(&profile->strings, build_id_text(&source->key.build_id).text,
                    &module.build_id));
    TRY(transfer_string(transfer, transfer->names->symbols, &module.symbols));
    TRY(transfer_string(transfer, transfer->names->debug_file, &module.debug_file));
    TRY(transfer_string(transfer, transfer->names->advice, &module.advice));
    if (transfer->names->warning)
        TRY(profile_add_note(profile, "%s",
                             strings_get(&transfer->names->strings, transfer->names->warning)));
    if ((module.kind == MODULE_PROGRAM || module.kind == MODULE_LIBRARY) &&
        !(module.identity =
              arena_copy(&profile->arena, &source->identity, sizeof source->identity)))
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

static Error *transfer_place(Transfer *transfer, size_t place, uint64_t offset, IdVector *frames)
{
    FrameSpan span = transfer->names->places.items[place];
    for (uint32_t i = 0; i < span.count; i++) {
        const NamedFrame *source = &transfer->names->frames.items[span.first + i];
        Frame frame = {.offset = transfer->module == MODULE_ID_NONE ? 0 : offset,
                       .line = source->line,
                       .inlined = i > 0};
        TRY(transfer_function(transfer, source->function, &frame.function));
        TRY(transfer_string(transfer, source->file, &frame.file));
        uint32_t id;
        TRY(table_intern(&transfer->profile->frames, &frame, &id));
        TRY(vector_push(frames, id));
    }
    return NULL;
}

typedef struct {
    Profile *profile;
    NamedFrames *named;
    const RawModule *modules;
} Destination;

static Error *transfer_job(void *context, const NamedModule *job)
{
    Profile *profile = ((Destination *)context)->profile;
    NamedFrames *named = ((Destination *)context)->named;
    SCOPED(transfer_free) Transfer transfer = {profile, &job->names};
    TRY(name_map_init(&transfer.ids, &job->names));
    TRY(transfer_module(&transfer, job->module));
    named->modules[job->module - ((Destination *)context)->modules] = transfer.module;
    for (size_t i = 0; i < job->frames.count; i++) {
        named->spans[job->frames.items[i]] =
            (FrameSpan){(uint32_t)named->frames.count, job->names.places.items[i].count};
        uint64_t offset = job->offsets.items[i];
        if (job->module->key.kind == TRACE_MODULE_JIT)
            offset &= (UINT64_C(1) << TRACE_GENERATION_SHIFT) - 1;
        TRY(transfer_place(&transfer, i, offset, &named->frames));
    }
    return NULL;
}

Error *name_frames(RawProfile *raw, const bool *wanted, const ReplayOptions *options,
                   Profile *profile, NamedFrames *named)
{
    TRY(ALLOCATE(&named->spans, raw->frames.count));
    TRY(memory_allocate_ids(raw->modules.count, &named->modules));
    return name_modules(raw, wanted, options, &profile->strings, transfer_job,
                        &(Destination){profile, named, raw->modules.items});
}

Error *name_module_alone(const RawProfile *raw, uint32_t module, Profile *profile,
                         NamedFrames *named, uint32_t *id)
{
    if (named->modules[module] == NO_ID) {
        Names none = {0};
        SCOPED(transfer_free) Transfer transfer = {profile, &none};
        TRY(name_map_init(&transfer.ids, &none));
        TRY(transfer_module(&transfer, &raw->modules.items[module]));
        named->modules[module] = transfer.module;
    }
    *id = named->modules[module];
    return NULL;
}
