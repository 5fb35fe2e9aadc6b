#include "replay/merged_names.h"

#include "replay/packed_names.h"

void merged_names_free(MergedNames *merged)
{
    names_free(&merged->names);
    table_free(&merged->offsets);
}

// What `names` does not yet say about the module as a whole.
static Error *adopt_remarks(Names *names, const Names *source, NameMap *map)
{
    StringId *own[] = {&names->symbols, &names->debug_file, &names->advice, &names->warning};
    StringId theirs[] = {source->symbols, source->debug_file, source->advice, source->warning};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (*own[i] || !theirs[i])
            continue;
        *own[i] = theirs[i];
        TRY(name_map_string(map, source, &names->strings, own[i]));
    }
    return NULL;
}

Error *merged_names_add(MergedNames *merged, Bytes packed)
{
    SCOPED(names_free) Names more = {0};
    AUTO_VECTOR Addresses offsets = {0};
    Error *damage = packed_names_decode_all(packed, &offsets, &more);
    if (damage)
        return error_tolerate(damage);
    SCOPED(name_map_free) NameMap map = {0};
    TRY(name_map_init(&map, &more));
    Names *names = &merged->names;
    for (size_t i = 0; i < offsets.count; i++) {
        uint32_t place;
        TRY(table_intern(&merged->offsets, &offsets.items[i], &place));
        if (place < names->places.count)
            continue;
        TRY(vector_resize(&names->places, (size_t)place + 1));
        TRY(names_copy_place(names, place, &more, more.places.items[i], &map));
    }
    return adopt_remarks(names, &more, &map);
}

Error *merged_names_get(const MergedNames *merged, const Addresses *offsets, Names *names,
                        Addresses *lacking)
{
    const Names *source = &merged->names;
    SCOPED(name_map_free) NameMap map = {0};
    TRY(name_map_init(&map, source));
    TRY(vector_resize(&names->places, offsets->count));
    names->is_packed = true;
    for (size_t i = 0; i < offsets->count; i++) {
        uint32_t place = table_find_id(&merged->offsets, &offsets->items[i]);
        TRY(place == NO_ID ? vector_push(lacking, offsets->items[i])
                           : names_copy_place(names, i, source, source->places.items[place], &map));
    }
    return adopt_remarks(names, source, &map);
}

Error *merged_names_complete(Names *names, const Names *rest)
{
    SCOPED(name_map_free) NameMap map = {0};
    TRY(name_map_init(&map, rest));
    for (size_t i = 0, used = 0; i < names->places.count && used < rest->places.count; i++)
        if (!names->places.items[i].count)
            TRY(names_copy_place(names, i, rest, rest->places.items[used++], &map));
    return adopt_remarks(names, rest, &map);
}
