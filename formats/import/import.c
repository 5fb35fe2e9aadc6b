#include "formats/import/import.h"

#include "base/file.h"
#include "object/demangle.h"

void import_free(Import *import)
{
    table_free(&import->modules);
}

Error *import_at_line(const Import *import, size_t line, Error *cause)
{
    return cause ? error_wrap(cause, "%s, line %zu", import->name, line) : NULL;
}

Error *import_at_offset(const Import *import, size_t offset, Error *cause)
{
    return cause ? error_wrap(cause, "%s, offset %zu", import->name, offset) : NULL;
}

Error *import_too_large(const Import *import)
{
    return error_new(
        "%s holds more than %s, which is the limit; split it, or profile for less time",
        import->name, units_format(UNIT_BYTES, IMPORT_LARGEST_SIZE).text);
}

Error *import_check_depth(size_t frame_count)
{
    if (frame_count <= IMPORT_DEEPEST_STACK)
        return NULL;
    return error_new("a stack has more than %d frames, which is the limit; cut it shorter",
                     IMPORT_DEEPEST_STACK);
}

Error *import_check_entries(const Import *import, uint64_t count)
{
    enum { FREE_ENTRIES = 2 << 20, ENTRIES_FOR_EACH_BYTE = 32 };
    if (count <= FREE_ENTRIES + import->profile->recording.file_size * ENTRIES_FOR_EACH_BYTE)
        return NULL;
    return error_new("it defines more than %d entries for each of its bytes, which is the limit; "
                     "if it is to be trusted, unpack it first",
                     ENTRIES_FOR_EACH_BYTE);
}

Error *import_check_metrics(size_t count)
{
    if (count <= IMPORT_MOST_METRICS)
        return NULL;
    return error_new("there are more than %d metrics, which is the limit; keep fewer",
                     IMPORT_MOST_METRICS);
}

void import_show_progress(const Import *import, size_t done, size_t size)
{
    const ImportOptions *options = import->options;
    if (options->progress)
        options->progress(options->progress_context, "reading the profile",
                          units_percent((int64_t)done, (int64_t)size));
}

Error *import_add_metric(Import *import, const char *name, Unit unit, uint32_t *id)
{
    Profile *profile = import->profile;
    TRY(profile_add_metric(profile, name, unit, id));
    TRY(import_check_metrics(profile->metrics.count));
    Metric *metric = &profile->metrics.items[*id];
    HeapMetric heap = heap_metric_named(name);
    if (heap && HEAP_METRICS[heap].unit == metric->unit)
        metric->heap = heap;
    return NULL;
}

void import_describe_heap(Import *import, uint64_t interval)
{
    Heap *heap = &import->profile->heap;
    heap->interval = interval;
    heap->is_estimated = interval > 1;
    VECTOR_EACH (metric, &import->profile->metrics)
        if (metric->heap)
            heap->totals[metric->heap] = metric_total(metric);
    VECTOR_EACH (metric, &import->profile->metrics) {
        if (!metric->heap || !heap->is_estimated)
            continue;
        int64_t bytes = heap->totals[HEAP_METRICS[metric->heap].bytes];
        metric->is_estimated = true;
        metric->grain = (double)interval;
        if (metric->unit == UNIT_COUNT)
            metric->grain *= bytes ? (double)heap->totals[metric->heap] / (double)bytes : 0;
    }
}

Error *import_add_thread(Import *import, ImportedThread source, uint32_t *id)
{
    Profile *profile = import->profile;
    // Where there is no id, only the name tells processes apart.
    TaskKey key = {source.pid, source.pid ? 0 : source.process_name};
    Thread thread = {{source.tid}, source.name};
    TRY(table_intern(&profile->processes, &key, &thread.process));
    StringId *process_name = &profile->processes.items[thread.process].name;
    if (source.process_name)
        *process_name = source.process_name;
    if (!*process_name)
        TRY(strings_add(&profile->strings, UNKNOWN_NAME, process_name));
    thread.name = thread.name ? thread.name : *process_name;
    return profile_add_thread(profile, &thread, id);
}

Error *import_add_text(Import *import, Bytes text, StringId *id)
{
    if (text.size > IMPORT_LONGEST_NAME)
        return error_new("a name has %zu bytes, and the limit is %d; shorten it", text.size,
                         IMPORT_LONGEST_NAME);
    *id = 0;
    return text.size ? strings_add_sized(&import->profile->strings, (const char *)text.data,
                                         text.size, id)
                     : NULL;
}

Error *import_add_module(Import *import, Module module, uint32_t *id)
{
    Profile *profile = import->profile;
    StringId key[2] = {module.path, module.build_id};
    ImportedModule *known;
    TRY(table_put(&import->modules, &key, &known));
    if (!known->id) {
        if (!module.name)
            TRY(strings_add(&profile->strings, path_base_name(profile_text(profile, module.path)),
                            &module.name));
        TRY(vector_push(&profile->modules, module));
        known->id = (uint32_t)profile->modules.count - 1;
    }
    *id = known->id;
    return NULL;
}

Error *import_adopt_modules(Import *import)
{
    for (uint32_t id = MODULE_ID_NONE + 1; id < import->profile->modules.count; id++) {
        const Module *module = &import->profile->modules.items[id];
        StringId key[2] = {module->path, module->build_id};
        ImportedModule *known;
        TRY(table_put(&import->modules, &key, &known));
        known->id = id;
    }
    return NULL;
}

// The length of "ns::f(int) const" without its parameters. Go's "(*T).f" and "f (x.py:3)" have
// none.
static size_t length_before_parameters(const char *name)
{
    const char *end = strrchr(name, ')');
    if (!end || (end[1] && !strchr(" &", end[1])) || end[1 + strspn(end + 1, " &constvlaie")])
        return strlen(name);
    size_t open = (size_t)(end - name), depth = 1;
    while (depth && open--)
        depth += (size_t)((name[open] == ')') - (name[open] == '('));
    size_t keyword = strlen("operator");
    bool is_list = !depth && open && !strchr(" .:", name[open - 1]) &&
                   !(open >= keyword && memcmp(name + open - keyword, "operator", keyword) == 0);
    return is_list ? open : strlen(name);
}

static Error *split_name(Strings *strings, const ImportedFunction *source, Demangled *names)
{
    const char *name = strings_get(strings, source->name);
    bool is_mangled = strncmp(name, "_Z", 2) == 0 || strncmp(name, "_R", 2) == 0;
    // Dots are part of the names of Go and of scripts, so only plain symbols lose suffixes.
    if (is_mangled || (!source->keeps_suffix && !strpbrk(name, " (/")))
        TRY(demangle(strings, name, names));
    if (names->symbol)
        return NULL;
    name = strings_get(strings, names->name);
    size_t length = length_before_parameters(name);
    return name[length] ? strings_add_sized(strings, name, length, &names->name) : NULL;
}

Error *import_add_function(Import *import, const ImportedFunction *source, uint32_t *id)
{
    Demangled names = {source->name, source->name};
    if (!source->unnamed)
        TRY(split_name(&import->profile->strings, source, &names));
    Function function = {{source->module, names.signature, source->file, source->line},
                         names.name,
                         .symbol = names.symbol,
                         .unnamed = source->unnamed};
    return profile_add_function(import->profile, &function, id);
}

Error *import_check_stacks(const Import *import, uint64_t depth)
{
    TRY(import_check_depth(depth));
    if (import->profile->stacks.count > IMPORT_MOST_NODES)
        return error_new("the stacks make a tree of more than %s nodes, which is the limit; split "
                         "the profile",
                         units_count(IMPORT_MOST_NODES).text);
    return import_check_entries(import, import->profile->stacks.count);
}

Error *import_add_stack(Import *import, const IdVector *frames, uint32_t *stack)
{
    TRY(import_check_stacks(import, frames->count));
    *stack = STACK_ROOT;
    VECTOR_EACH (frame, frames)
        TRY(profile_add_stack(import->profile, *stack, *frame, stack));
    return NULL;
}
