#include "capture/call_functions.h"

#include "object/exports.h"
#include "object/layout.h"

enum { MOST_REGIONS = 1 << 16 };

void call_functions_free(CallFunctions *functions)
{
    vector_free(&functions->all);
    vector_free(&functions->written);
    strings_free(&functions->names);
    arena_free(&functions->arena);
    table_free(&functions->regions);
    table_free(&functions->import_calls);
}

Error *call_functions_add(CallFunctions *functions, CallFunction function, const char *name,
                          uint32_t *number)
{
    *number = 0;
    size_t count = LARGER(functions->all.count, 1);
    if (count == MOST_CALL_FUNCTIONS)
        return NULL;
    TRY(strings_add(&functions->names, name, &function.name));
    Bytes *signature = &function.signature;
    if (signature->size &&
        !(signature->data = arena_copy(&functions->arena, signature->data, signature->size)))
        return error_no_memory();
    TRY(vector_resize(&functions->all, count + 1));
    TRY(vector_resize(&functions->written, count + 1));
    functions->all.items[count] = function;
    *number = (uint32_t)count;
    return NULL;
}

Error *call_functions_find_region(CallFunctions *functions, const char *name, uint32_t *number)
{
    // Names made from data would otherwise fill the memory.
    StringId id = strings_find(&functions->names, name);
    if (functions->regions.count >= MOST_REGIONS && !table_find(&functions->regions, &id))
        name = "[further regions]";
    TRY(strings_add(&functions->names, name, &id));
    NamedRegion *region;
    TRY(table_put(&functions->regions, &id, &region));
    if (!region->function)
        TRY(call_functions_add(functions, (CallFunction){TRACE_FUNCTION_REGION}, name,
                               &region->function));
    *number = region->function;
    return NULL;
}

Error *call_functions_find_off_cpu(CallFunctions *functions, uint32_t *number)
{
    if (!functions->off_cpu)
        TRY(call_functions_add(functions, (CallFunction){TRACE_FUNCTION_OFF_CPU}, "",
                               &functions->off_cpu));
    *number = functions->off_cpu;
    return NULL;
}

// The loader takes the first library that has the name, and maps each below the one before.
Image *call_functions_find_library(const Space *space, uint32_t pid, const char *symbol)
{
    const ProcessEntry *entry = table_find(&space->processes, &pid);
    for (size_t i = entry ? entry->process->mappings.count : 0; i-- > 0;) {
        Image *image = entry->process->mappings.items[i].image;
        if (image->kind == IMAGE_LIBRARY && image->object && !image->is_runtime &&
            *image->path == '/' && object_exports(image->object, symbol))
            return image;
    }
    return NULL;
}

Error *call_functions_write(CallFunctions *functions, Sink *sink, uint32_t pid, uint32_t number,
                            uint32_t *id)
{
    if (functions->segment != sink->segment)
        memset(functions->written.items, 0, functions->written.count * sizeof(uint32_t));
    functions->segment = sink->segment;
    *id = functions->written.items[number] - 1;
    if (functions->written.items[number])
        return NULL;
    CallFunction *function = &functions->all.items[number];
    const char *name = strings_get(&functions->names, function->name);
    if (function->kind == TRACE_FUNCTION_IMPORT && !function->image)
        function->image = call_functions_find_library(&sink->space, pid, name);
    TraceFunction record = {function->kind, 0, function->offset,
                            function->kind == TRACE_FUNCTION_CODE ? "" : name, function->signature};
    TRY(sink_write_module(sink, function->image, &record.module));
    TRY(trace_write(sink->writer, &(TraceItem){TRACE_FUNCTION, .function = record}, id));
    functions->written.items[number] = *id + 1;
    return NULL;
}
