#include "object/names.h"

#include <inttypes.h>

void names_free(Names *names)
{
    strings_free(&names->strings);
    table_free(&names->functions);
    vector_free(&names->frames);
    vector_free(&names->places);
}

Error *names_add_function(Names *names, Demangled demangled, StringId file, uint32_t line,
                          uint32_t *function)
{
    NamedKey key = {demangled.signature, file, line};
    TRY(table_intern(&names->functions, &key, function));
    if (!names->functions.items[*function].names.name)
        names->functions.items[*function].names = demangled;
    return NULL;
}

Error *names_add_unnamed(Names *names, const char *module, uint64_t address, uint32_t *function)
{
    StringId name;
    TRY(strings_add_format(&names->strings, &name, "%s+0x%" PRIx64, module, address));
    TRY(names_add_function(names, (Demangled){name, name, 0}, 0, 0, function));
    names->functions.items[*function].unnamed = true;
    return NULL;
}

Error *names_set_place(Names *names, size_t place, NamedFrame frame)
{
    names->places.items[place] = (FrameSpan){(uint32_t)names->frames.count, 1};
    return vector_push(&names->frames, frame);
}

Error *name_map_init(NameMap *map, const Names *source)
{
    TRY(memory_allocate_ids(strings_count(&source->strings), &map->strings));
    return memory_allocate_ids(source->functions.count, &map->functions);
}

void name_map_free(NameMap *map)
{
    free(TAKE(map->strings));
    free(TAKE(map->functions));
}

Error *name_map_string(NameMap *map, const Names *source, Strings *strings, StringId *id)
{
    StringId *known = &map->strings[*id];
    if (*known == NO_ID)
        TRY(strings_add(strings, strings_get(&source->strings, *id), known));
    *id = *known;
    return NULL;
}

static Error *copy_function(Names *names, const Names *source, NameMap *map, uint32_t *id)
{
    uint32_t *known = &map->functions[*id];
    if (*known == NO_ID) {
        NamedFunction function = source->functions.items[*id];
        StringId *strings[] = {&function.key.signature, &function.key.file,
                               &function.names.name,    &function.names.signature,
                               &function.names.symbol,  &function.owner};
        for (size_t i = 0; i < COUNT_OF(strings); i++)
            TRY(name_map_string(map, source, &names->strings, strings[i]));
        TRY(table_intern(&names->functions, &function.key, known));
        // Of two descriptions of one function, the one with a symbol says more.
        NamedFunction *target = &names->functions.items[*known];
        if (!target->names.name || function.names.symbol)
            *target = function;
    }
    *id = *known;
    return NULL;
}

Error *names_copy_place(Names *names, size_t place, const Names *source, FrameSpan span,
                        NameMap *map)
{
    names->places.items[place] = (FrameSpan){(uint32_t)names->frames.count, span.count};
    for (uint32_t i = 0; i < span.count; i++) {
        NamedFrame frame = source->frames.items[span.first + i];
        if (frame.function != NO_ID)
            TRY(copy_function(names, source, map, &frame.function));
        TRY(name_map_string(map, source, &names->strings, &frame.file));
        TRY(vector_push(&names->frames, frame));
    }
    return NULL;
}

Error *names_absorb(Names *names, const Names *source)
{
    SCOPED(name_map_free) NameMap map = {0};
    TRY(name_map_init(&map, source));
    for (size_t i = 0; i < source->places.count; i++)
        if (source->places.items[i].count)
            TRY(names_copy_place(names, i, source, source->places.items[i], &map));
    if (!source->advice)
        return NULL;
    names->advice = source->advice;
    return name_map_string(&map, source, &names->strings, &names->advice);
}
