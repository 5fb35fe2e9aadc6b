#include "replay/transfer.h"

#include "replay/builds.h"
#include "replay/naming.h"

void named_frames_free(NamedFrames *named)
{
    free(TAKE(named->spans));
    free(TAKE(named->modules));
    vector_free(&named->frames);
}

static Error *start_module(Transfer *transfer, Profile *profile, const Names *names,
                           const RawModule *source)
{
    static const ModuleKind kinds[] = {[TRACE_MODULE_PROGRAM] = MODULE_PROGRAM,
                                       [TRACE_MODULE_LIBRARY] = MODULE_LIBRARY,
                                       [TRACE_MODULE_KERNEL] = MODULE_KERNEL,
                                       [TRACE_MODULE_JIT] = MODULE_JIT,
                                       [TRACE_MODULE_UNKNOWN] = MODULE_NONE};
    const TraceMapping *mapping = &source->mapping;
    Module module = {kinds[source->key.kind],        (StringId)source->key.path,
                     .start = mapping->start,        .limit = mapping->start + mapping->size,
                     .file_offset = mapping->offset, .identity = &source->identity};
    TRY(strings_add(&profile->strings, build_id_text(&source->key.build_id).text,
                    &module.build_id));
    return transfer_start(transfer, profile, names, module);
}

typedef struct {
    Profile *profile;
    NamedFrames *named;
    const RawModule *modules;
    Builds *builds;
} Destination;

static Error *merge_with_later_builds(Builds *builds, Transfer *transfer)
{
    TRY(builds_find_counterparts(builds, transfer));
    Profile *profile = transfer->profile;
    const Module *module = &profile->modules.items[transfer->module];
    for (size_t i = 0; i < transfer->names->functions.count; i++) {
        uint32_t found = transfer->ids.functions[i];
        if (found != NO_ID && !modules_share_places(module, profile_module_of(profile, found)))
            return profile_add_note(profile,
                                    "%s has several builds here, whose functions are merged by "
                                    "name; each has the lines and addresses of its latest build "
                                    "alone, so choose a --time to see those of another",
                                    profile_text(profile, module->name));
    }
    return NULL;
}

static Error *transfer_job(void *context, const NamedModule *job)
{
    Profile *profile = ((Destination *)context)->profile;
    NamedFrames *named = ((Destination *)context)->named;
    SCOPED(transfer_free) Transfer transfer = {0};
    TRY(start_module(&transfer, profile, &job->names, job->module));
    named->modules[job->module - ((Destination *)context)->modules] = transfer.module;
    if (job->is_earlier_build)
        TRY(merge_with_later_builds(((Destination *)context)->builds, &transfer));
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
    SCOPED(builds_free) Builds builds = {0};
    return name_modules(raw, wanted, options, &profile->strings, transfer_job,
                        &(Destination){profile, named, raw->modules.items, &builds});
}

Error *name_module_alone(const RawProfile *raw, uint32_t module, Profile *profile,
                         NamedFrames *named, uint32_t *id)
{
    if (named->modules[module] == NO_ID) {
        Names none = {0};
        SCOPED(transfer_free) Transfer transfer = {0};
        TRY(start_module(&transfer, profile, &none, &raw->modules.items[module]));
        named->modules[module] = transfer.module;
    }
    *id = named->modules[module];
    return NULL;
}
