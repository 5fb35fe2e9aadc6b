#include "replay/naming.h"

#include "base/file.h"
#include "base/parallel.h"
#include "replay/module_names.h"

typedef struct {
    const RawProfile *raw;
    const ReplayOptions *options;
    const Strings *strings;
    VECTOR(NamedModule) jobs; // by raw module
    IdVector order;
} Naming;

static void job_free(NamedModule *job)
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

static int by_offset(const void *left, const void *right, void *context)
{
    const RawFrame *frames = context;
    return COMPARE(frames[*(const uint32_t *)left].offset, frames[*(const uint32_t *)right].offset);
}

static Error *run_job(void *context, size_t index)
{
    const Naming *naming = context;
    NamedModule *job = &naming->jobs.items[naming->order.items[index]];
    vector_sort_with(&job->frames, by_offset, naming->raw->frames.items);
    VECTOR_EACH (frame, &job->frames)
        TRY(vector_push(&job->offsets, naming->raw->frames.items[*frame].offset));
    return name_module(job->module, &job->offsets, naming->options, naming->strings, &job->names);
}

static int most_frames_first(const void *left, const void *right, void *context)
{
    const NamedModule *jobs = context;
    return COMPARE(jobs[*(const uint32_t *)right].frames.count,
                   jobs[*(const uint32_t *)left].frames.count);
}

static Error *mark_earlier_builds(Naming *naming)
{
    SCOPED(strings_free) Strings seen = {0};
    for (size_t i = naming->jobs.count; i-- > 0;) {
        NamedModule *job = &naming->jobs.items[i];
        if (!job->frames.count)
            continue;
        size_t known = strings_count(&seen);
        StringId id;
        TRY(strings_add_format(&seen, &id, "%d %s", (int)job->module->key.kind,
                               path_base_name(job->module->identity.path)));
        job->is_earlier_build = id < known;
    }
    return NULL;
}

static Error *hand_over(NamedModule *job, NamedModuleHandler *handle, void *context)
{
    if (job->frames.count)
        TRY(handle(context, job));
    job_free(job);
    return NULL;
}

Error *name_modules(RawProfile *raw, const bool *wanted, const ReplayOptions *options,
                    const Strings *strings, NamedModuleHandler *handle, void *context)
{
    if (options->progress)
        options->progress(options->progress_context, "finding names", -1);
    SCOPED(naming_free) Naming naming = {raw, options, strings};
    TRY(vector_resize(&naming.jobs, raw->modules.count));
    for (uint32_t i = 0; i < raw->frames.count; i++)
        if (!wanted || wanted[i])
            TRY(vector_push(&naming.jobs.items[raw->frames.items[i].module].frames, i));
    for (uint32_t i = 0; i < raw->modules.count; i++) {
        naming.jobs.items[i].module = &raw->modules.items[i];
        if (naming.jobs.items[i].frames.count)
            TRY(vector_push(&naming.order, i));
    }
    vector_sort_with(&naming.order, most_frames_first, naming.jobs.items);
    TRY(parallel_run(naming.order.count, run_job, &naming));

    if (raw->folder_size)
        TRY(mark_earlier_builds(&naming));
    VECTOR_EACH (job, &naming.jobs)
        if (!job->is_earlier_build)
            TRY(hand_over(job, handle, context));
    for (size_t i = naming.jobs.count; i-- > 0;)
        if (naming.jobs.items[i].is_earlier_build)
            TRY(hand_over(&naming.jobs.items[i], handle, context));
    return NULL;
}
