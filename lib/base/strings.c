#include "base/strings.h"

#include <stdarg.h>
#include <stdio.h>

void strings_free(Strings *strings)
{
    vector_free(&strings->texts);
    hash_index_free(&strings->index);
    arena_free(&strings->arena);
}

Error *strings_add(Strings *strings, const char *text, StringId *id)
{
    return strings_add_sized(strings, text, text ? strlen(text) : 0, id);
}

static StringId find(const Strings *strings, const char *text, size_t size, HashProbe probe)
{
    for (uint32_t found; (found = hash_index_next(&strings->index, &probe)) != NO_ID;) {
        const char *candidate = strings_get(strings, found);
        if (strncmp(candidate, text, size) == 0 && !candidate[size])
            return found;
    }
    return 0;
}

Error *strings_keep(Strings *strings, const char *text, const char **kept)
{
    StringId id = 0;
    TRY(strings_add(strings, text, &id));
    *kept = strings_get(strings, id);
    return NULL;
}

StringId strings_find(const Strings *strings, const char *text)
{
    size_t size = strlen(text);
    return find(strings, text, size, hash_probe((uint32_t)hash_bytes(text, size)));
}

Error *strings_add_sized(Strings *strings, const char *text, size_t size, StringId *id)
{
    *id = 0;
    if (!size || !*text)
        return NULL;
    size = strnlen(text, size);
    HashProbe probe = hash_probe((uint32_t)hash_bytes(text, size));
    if ((*id = find(strings, text, size, probe)))
        return NULL;
    const char *copy = arena_copy(&strings->arena, text, size);
    if (!copy)
        return error_no_memory();
    TRY(vector_push(&strings->texts, copy));
    *id = (StringId)strings->texts.count;
    return hash_index_add(&strings->index, probe.hash, *id);
}

Error *strings_add_format(Strings *strings, StringId *id, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return error_no_memory();
    Error *error = strings_add_sized(strings, text, (size_t)length, id);
    free(text);
    return error;
}
