#include "replay/naming.h"

#include "base/file.h"
#include "base/parallel.h"
#include "replay/module_names.h"

// The work on one module. It writes only to itself, and the profile is left alone meanwhile.
typedef struct {
    RawModule *module;
    IdVector frames; // raw ones, in the order of their offsets
    Addresses offsets;
    Names names;
} Job;

typedef struct {
    const RawProfile *raw;
    const ReplayOptions *options;
    Profile *profile;
    VECTOR(Job) jobs; // by raw module
    IdVector order;
} Naming;

static void job_free(Job *job)
{
    vector_free(&job->frames);
    vector_free(&job->offsets);
    names_free(&job->names);
}

static void naming_free(Naming *naming)
{
    VECTOR_EACH (job, &naming->jobs)
        job_free(job);
    vector_free(&naming->jobs);
    vector_free(&naming->order);
}

void named_frames_free(NamedFrames *named)
{
    free(TAKE(named->spans));
    vector_free(&named->frames);
}

static int by_offset(const void *left, const void *right, void *context)
{
    const RawFrame *frames = context;
    return COMPARE(frames[*(const uint32_t *)left].offset, frames[*(const uint32_t *)right].offset);
}

static Error *run_job(void *context, size_t index)
{
    const Naming *naming = context;
    Job *job = &naming->jobs.items[naming->order.items[index]];
    vector_sort_with(&job->frames, by_offset, naming->raw->frames.items);
    VECTOR_EACH (frame, &job->frames)
        TRY(vector_push(&job->offsets, naming->raw->frames.items[*frame].offset));
    return name_module(job->module, &job->offsets, naming->options, &naming->profile->strings,
                       &job->names);
}

static int most_frames_first(const void *left, const void *right, void *context)
{
    const Job *jobs = context;
    return COMPARE(jobs[*(const uint32_t *)right].frames.count,
                   jobs[*(const uint32_t *)left].frames.count);
}

// Carries one job's results over into the profile.
typedef struct {
    Profile *profile;
    const Names *names;
    uint32_t module;
    uint32_t *strings, *functions; // the profile's ids for the job's, as they become known
} Transfer;

static void transfer_free(Transfer *transfer)
{
    free(transfer->strings);
    free(transfer->functions);
}

static Error *transfer_string(Transfer *transfer, StringId source, StringId *id)
{
    StringId *known = &transfer->strings[source];
    if (*known == NO_ID)
        TRY(strings_add(&transfer->profile->strings, strings_get(&transfer->names->strings, source),
                        known));
    *id = *known;
    return NULL;
}

static Error *keep_identity(Profile *profile, ObjectIdentity identity, Module *module)
{
    identity.image.data = arena_copy(&profile->arena, identity.image.data, identity.image.size);
    module->identity = arena_copy(&profile->arena, &identity, sizeof identity);
    return identity.image.data && module->identity ? NULL : error_no_memory();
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
    if (module.kind == MODULE_PROGRAM || module.kind == MODULE_LIBRARY)
        TRY(keep_identity(profile, source->identity, &module));
    transfer->module = (uint32_t)profile->modules.count;
    return vector_push(&profile->modules, module);
}

static Error *transfer_function(Transfer *transfer, uint32_t index, uint32_t *id)
{
    uint32_t *known = &transfer->functions[index];
    if (*known == NO_ID) {
        const NamedFunction *source = &transfer->names->functions.items[index];
        Function function = {.key = {transfer->module, .line = source->key.line},
                             .unnamed = source->unnamed};
        TRY(transfer_string(transfer, source->names.signature, &function.key.signature));
        TRY(transfer_string(transfer, source->key.file, &function.key.file));
        TRY(transfer_string(transfer, source->names.name, &function.name));
        TRY(transfer_string(transfer, source->names.symbol, &function.symbol));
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

static Error *transfer_job(const Job *job, Profile *profile, NamedFrames *named)
{
    SCOPED(transfer_free) Transfer transfer = {profile, &job->names};
    TRY(memory_allocate_ids(strings_count(&job->names.strings), &transfer.strings));
    TRY(memory_allocate_ids(job->names.functions.count, &transfer.functions));
    TRY(transfer_module(&transfer, job->module));
    for (size_t i = 0; i < job->frames.count; i++) {
        named->spans[job->frames.items[i]] =
            (FrameSpan){(uint32_t)named->frames.count, job->names.places.items[i].count};
        TRY(transfer_place(&transfer, i, job->offsets.items[i], &named->frames));
    }
    return NULL;
}

Error *name_frames(RawProfile *raw, const bool *wanted, const ReplayOptions *options,
                   Profile *profile, NamedFrames *named)
{
    SCOPED(naming_free) Naming naming = {raw, options, profile};
    TRY(vector_resize(&naming.jobs, raw->modules.count));
    for (uint32_t i = 0; i < raw->frames.count; i++)
        if (wanted[i])
            TRY(vector_push(&naming.jobs.items[raw->frames.items[i].module].frames, i));
    for (uint32_t i = 0; i < raw->modules.count; i++) {
        naming.jobs.items[i].module = &raw->modules.items[i];
        if (naming.jobs.items[i].frames.count)
            TRY(vector_push(&naming.order, i));
    }
    vector_sort_with(&naming.order, most_frames_first, naming.jobs.items);
    TRY(parallel_run(naming.order.count, run_job, &naming));

    TRY(ALLOCATE(&named->spans, raw->frames.count));
    VECTOR_EACH (job, &naming.jobs) {
        if (job->frames.count)
            TRY(transfer_job(job, profile, named));
        job_free(job);
    }
    return profile_label_functions(profile);
}
