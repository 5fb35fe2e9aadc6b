#include "cmd/record_sampler.h"

#include <errno.h>

#include "capture/sampler_choice.h"
#include "cmd/output.h"

static const char *const samplers[] = {
    [SAMPLER_PERF] = "perf", [SAMPLER_PTRACE] = "ptrace", [SAMPLER_AUTO] = "auto", NULL};

Error *record_sampler_admit_event(const EventSpec *event, const EventSpec *chosen, size_t count)
{
    enum { MOST_EVENTS = 32 };
    for (size_t i = 0; i < count; i++)
        if (strcmp(chosen[i].name, event->name) == 0)
            return error_new("%s is given twice; give it once", event->name);
    if (count == MOST_EVENTS)
        return error_new("more than %d events; record fewer at a time", MOST_EVENTS);
    return NULL;
}

Error *record_sampler_parse_heap(const Option *option, const char *text, void *field)
{
    uint64_t interval = DEFAULT_HEAP_INTERVAL;
    if (text)
        TRY(units_parse_size(text, &interval));
    if (!interval || interval > LONGEST_HEAP_INTERVAL)
        return error_new("'%s' is not from 1 to 1G; 1 records every allocation", text);
    *(uint64_t *)field = interval;
    return NULL;
}

const Option record_sampler_options[] = {
    {"sampler", 0, "NAME",
     "perf, ptrace (99 Hz by default), or auto, the default: ptrace where perf is forbidden",
     option_choice, offsetof(RecordOptions, sampler), .choices = samplers},
    {0},
};

Error *record_sampler_create(RecordOptions *options, bool is_quiet, Recorder **recorder)
{
    Error *refusal;
    TRY(sampler_choose(options, &refusal));
    Error *error = recorder_create(options, recorder);
    if (!refusal)
        return error;
    const char *reason = error_message(refusal);
    if (error && error_code(error) == EPERM) // ptrace was refused too, and either remedy will do
        output_error(refusal);
    else if (!error && !is_quiet)
        output_message("using ptrace, because %.*s", (int)strcspn(reason, ";"), reason);
    error_free(refusal);
    return error;
}
