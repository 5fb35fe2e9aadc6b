#include "object/go_names.h"

enum { DEEPEST_INLINING = 256 };

static Error *add_frame(Names *names, const GoFrame *source)
{
    NamedFrame frame = {.line = source->line};
    StringId name;
    TRY(strings_add(&names->strings, source->name, &name));
    TRY(strings_add(&names->strings, source->file, &frame.file));
    TRY(names_add_function(names, (Demangled){name, name, 0}, frame.file, source->start_line,
                           &frame.function));
    names->functions.items[frame.function].is_final = true;
    return vector_push(&names->frames, frame);
}

Error *go_resolve(const GoTable *table, const Addresses *addresses, Names *names)
{
    for (size_t i = 0; i < addresses->count; i++) {
        GoFunction function;
        if (!go_find_function(table, addresses->items[i], &function))
            continue;
        GoFrame frames[DEEPEST_INLINING]; // the innermost first
        uint32_t count = 0;
        for (uint64_t at = addresses->items[i]; at && count < DEEPEST_INLINING; count++) {
            frames[count] = go_frame_at(table, &function, at);
            at = frames[count].call_site;
        }
        names->places.items[i] = (FrameSpan){(uint32_t)names->frames.count, count};
        while (count)
            TRY(add_frame(names, &frames[--count]));
    }
    return NULL;
}
