#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/file.h"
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

typedef struct {
    uint32_t signature, module, file, line;
} NameIds;

static NameIds find_name(const Strings *strings, FunctionName name)
{
    return (NameIds){strings_find(strings, name.signature), strings_find(strings, name.module),
                     strings_find(strings, name.file), name.line};
}

Error *profile_label_as_in(Profile *part, const Profile *whole)
{
    typedef struct {
        NameIds name;
        uint32_t function;
    } Known;
    AUTO_TABLE TABLE(Known) known = {0};
    for (uint32_t id = 0; id < whole->functions.count; id++) {
        NameIds name = find_name(&whole->strings, profile_function_name(whole, id));
        Known *entry;
        TRY(table_put(&known, &name, &entry));
        entry->function = id;
    }
    for (uint32_t id = 0; id < part->functions.count; id++) {
        FunctionName name = profile_function_name(part, id);
        NameIds ids = find_name(&whole->strings, name);
        const Known *twin = table_find(&known, &ids);
        if (twin && profile_function_is(whole, twin->function, &name))
            TRY(strings_add(&part->strings, profile_label(whole, twin->function),
                            &part->functions.items[id].label));
    }
    return rank_labels(part);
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

// The heap's metrics come before those of calls, which outrank them only if they were asked for.
static const char *default_metric(const Profile *profile)
{
    const Metric *best = NULL;
    VECTOR_EACH (metric, &profile->metrics)
        if (metric->name == profile->recording.default_metric &&
            (!profile->base.is_present || metric->in_base))
            return profile_text(profile, metric->name);
    if (profile->recording.format)
        return NULL;
    VECTOR_EACH (metric, &profile->metrics) {
        if (metric->is_wall && (!profile->base.is_present || metric->in_base))
            return WALL_METRIC;
        if (metric->is_of_syscalls && (!profile->base.is_present || metric->in_base))
            return SYSCALL_METRICS[SYSCALL_COUNT];
        if (profile->recording.samples || (profile->base.is_present && !metric->in_base))
            continue;
        if ((metric->calls == CALL_TIME && profile->calls.is_traced) ||
            (!best && (metric->heap == HEAP_ALLOC_BYTES || metric->calls)))
            best = metric;
    }
    return best ? profile_text(profile, best->name) : NULL;
}

// NULL unless an option of record gives that metric.
static Error *explain_unrecorded(const Profile *profile, const char *name)
{
    const char *path = profile_text(profile, profile->recording.path);
    if (heap_metric_named(name))
        return error_new(NO_HEAP_MESSAGE, profile->heap.is_recorded
                                              ? profile_text(profile, profile->base.path)
                                              : path);
    if (!profile->base.is_present &&
        (strcmp(name, WALL_METRIC) == 0 || strcmp(name, OFF_CPU_METRIC) == 0))
        return error_new("%s holds no time off the CPU; record with --wall", path);
    for (size_t i = 0; i < SYSCALL_FIGURES && !profile->base.is_present; i++)
        if (strcmp(name, SYSCALL_METRICS[i]) == 0)
            return error_new("%s holds no system calls; record with --syscalls", path);
    bool is_of_calls = strcmp(name, TIME_METRIC) == 0 || strcmp(name, CALLS_METRIC) == 0;
    if (is_of_calls && !profile_call_metric(profile, CALL_COUNT))
        return error_new("%s holds no traced calls; record with --calls", path);
    if (strcmp(name, TIME_METRIC) == 0 && !profile_call_metric(profile, CALL_TIME))
        return error_new("the calls in %s were only counted; use --metric calls, or record "
                         "without --count-only",
                         path);
    return NULL;
}

Error *profile_find_metric(const Profile *profile, const char *name, uint32_t *id)
{
    name = name ? name : default_metric(profile);
    SCOPED(buffer_free) Buffer known = {0};
    for (*id = 0; *id < profile->metrics.count; ++*id) {
        const Metric *metric = &profile->metrics.items[*id];
        const char *candidate = profile_text(profile, metric->name);
        if (profile->base.is_present && !metric->in_base)
            continue;
        if (!name || strcmp(candidate, name) == 0)
            return NULL;
        buffer_put_format(&known, "%s%s", buffer_size(&known) ? ", " : "", candidate);
    }
    const char *path = profile_text(profile, profile->recording.path);
    if (!name || !buffer_size(&known))
        return error_new("%s holds no measurements; record again", path);
    if (!profile->recording.format && !profile->base.is_imported)
        TRY(explain_unrecorded(profile, name));
    if (profile->base.is_present && !profile->base.since.is_set)
        return error_new("%s and %s do not both have a metric '%s'; they share %s",
                         profile_text(profile, profile->base.path), path, name,
                         buffer_text(&known));
    return error_new("%s has no metric '%s'; it has %s", path, name, buffer_text(&known));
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
