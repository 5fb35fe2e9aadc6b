#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>

#include "profile/events.h"

Error *profile_init(Profile *profile)
{
    *profile = (Profile){0};
    TRY(vector_push(&profile->modules, (Module){.kind = MODULE_NONE}));
    uint32_t root;
    return profile_add_stack(profile, NO_ID, NO_ID, &root);
}

void profile_free(Profile *profile)
{
    if (profile->events)
        profile->events->type->destroy(profile->events);
    profile->events = NULL;
    strings_free(&profile->strings);
    arena_free(&profile->arena);
    vector_free(&profile->modules);
    table_free(&profile->functions);
    table_free(&profile->frames);
    table_free(&profile->stacks);
    table_free(&profile->processes);
    table_free(&profile->threads);
    table_free(&profile->samples);
    VECTOR_EACH (metric, &profile->metrics) {
        vector_free(&metric->values);
        vector_free(&metric->timeline);
    }
    vector_free(&profile->metrics);
    vector_free(&profile->label_ranks);
    vector_free(&profile->sources);
    vector_free(&profile->notes);
    vector_free(&profile->heap.steps);
    calls_free(&profile->calls);
    vector_free(&profile->snapshots);
}

Error *profile_add_metric(Profile *profile, const char *name, Unit unit, uint32_t *id)
{
    Metric metric = {.unit = unit};
    TRY(strings_add(&profile->strings, name, &metric.name));
    for (*id = 0; *id < profile->metrics.count; ++*id)
        if (profile->metrics.items[*id].name == metric.name)
            return NULL;
    return vector_push(&profile->metrics, metric);
}

Error *profile_add_function(Profile *profile, const Function *function, uint32_t *id)
{
    size_t known = profile->functions.count;
    TRY(table_intern(&profile->functions, &function->key, id));
    if (*id == known) {
        profile->functions.items[*id] = *function;
        profile->functions.items[*id].label = function->name;
    }
    return NULL;
}

Error *profile_add_thread(Profile *profile, const Thread *thread, uint32_t *id)
{
    struct {
        TaskKey key;
        StringId name;
        uint32_t process;
    } identity = {thread->key, thread->name, thread->process};
    TRY(table_intern(&profile->threads, &identity, id));
    profile->threads.items[*id] = *thread;
    return NULL;
}

Error *profile_add_marker(Profile *profile, const char *name, uint32_t *frame)
{
    Function function = {.key.module = MODULE_ID_NONE};
    TRY(strings_add(&profile->strings, name, &function.name));
    function.key.signature = function.name;
    Frame marker = {0};
    TRY(profile_add_function(profile, &function, &marker.function));
    return table_intern(&profile->frames, &marker, frame);
}

void profile_drop_stack_index(Profile *profile)
{
    hash_index_free(&profile->stacks.index);
}

static Error *restore_stack_index(Profile *profile)
{
    for (uint32_t id = profile->stacks.index.count; id < profile->stacks.count; id++)
        TRY(hash_index_add(&profile->stacks.index,
                           (uint32_t)hash_bytes(&profile->stacks.items[id], sizeof(StackNode)),
                           id));
    return NULL;
}

Error *profile_add_stack(Profile *profile, uint32_t parent, uint32_t frame, uint32_t *stack)
{
    if (profile->stacks.index.count < profile->stacks.count)
        TRY(restore_stack_index(profile));
    StackNode node = {parent, frame};
    return table_intern(&profile->stacks, &node, stack);
}

Error *profile_add_value(Profile *profile, Sample sample, uint32_t metric, int64_t value)
{
    uint32_t id;
    TRY(table_intern(&profile->samples, &sample, &id));
    Metric *column = &profile->metrics.items[metric];
    if (id >= column->values.count)
        TRY(vector_resize(&column->values, (size_t)id + 1));
    column->values.items[id] = value_add(column->values.items[id], value);
    return NULL;
}

static Error *add_note(Profile *profile, NoteTopic topic, const char *format, va_list arguments)
{
    enum { MOST_NOTES = 1000 };
    if (profile->notes.count > MOST_NOTES)
        return NULL;
    char text[1024] = "there are further notes, past the limit";
    bool is_last = profile->notes.count == MOST_NOTES;
    if (!is_last)
        vsnprintf(text, sizeof text, format, arguments);
    Note note = {.topic = is_last ? TOPIC_ANY : topic};
    TRY(strings_add(&profile->strings, text, &note.text));
    VECTOR_EACH (known, &profile->notes)
        if (known->text == note.text)
            return NULL;
    return vector_push(&profile->notes, note);
}

Error *profile_add_note(Profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = add_note(profile, TOPIC_ANY, format, arguments);
    va_end(arguments);
    return error;
}

Error *profile_add_note_on(Profile *profile, NoteTopic topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error *error = add_note(profile, topic, format, arguments);
    va_end(arguments);
    return error;
}

bool profile_tells_tasks(const Profile *profile)
{
    return !profile->recording.format || profile->threads.count > 1 ||
           (profile->threads.count &&
            (profile->threads.items->key.id || profile->processes.items->key.id));
}

const Metric *profile_call_metric(const Profile *profile, CallMetric kind)
{
    VECTOR_EACH (metric, &profile->metrics)
        if (metric->calls == kind)
            return metric;
    return NULL;
}

int64_t metric_total(const Metric *metric)
{
    int64_t total = 0;
    VECTOR_EACH (value, &metric->values)
        total = value_add(total, *value);
    return total;
}

FunctionName profile_function_name(const Profile *profile, uint32_t function)
{
    FunctionKey key = profile_function(profile, function)->key;
    return (FunctionName){profile_text(profile, key.signature),
                          profile_text(profile, profile->modules.items[key.module].path),
                          profile_text(profile, key.file), key.line};
}

bool profile_function_is(const Profile *profile, uint32_t function, const FunctionName *name)
{
    FunctionName own = profile_function_name(profile, function);
    return own.line == name->line && strcmp(own.signature, name->signature) == 0 &&
           strcmp(own.module, name->module) == 0 && strcmp(own.file, name->file) == 0;
}

PackedSource profile_packed_source(const Profile *profile, const char *name)
{
    VECTOR_EACH (source, &profile->sources)
        if (strcmp(profile_text(profile, source->name), name) == 0)
            return *source;
    return (PackedSource){0};
}
