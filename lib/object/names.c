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
