#include "naming/offsets.h"

#include <errno.h>

#include "base/file.h"
#include "object/resolve.h"

static Error *set_unnamed(Names *names, size_t place, const char *path, uint64_t offset)
{
    NamedFrame frame = {0};
    TRY(names_add_unnamed(names, path_base_name(path), offset, &frame.function));
    return names_set_place(names, place, frame);
}

// Segments usually lie in the file in the order of their addresses, but need not; and an offset
// outside them all has no address. So the places are put back in the order of the offsets.
Error *name_offsets(Object *object, const Addresses *offsets, bool with_lines, Names *names)
{
    AUTO_VECTOR Addresses addresses = {0};
    uint64_t address;
    VECTOR_EACH (offset, offsets)
        if (object_address_of(object, *offset, &address))
            TRY(vector_push(&addresses, address));
    vector_sort(&addresses, addresses_compare);
    TRY(object_resolve(object, &addresses, with_lines, names));

    AUTO_FREE FrameSpan *by_address = names->places.items;
    names->places = (typeof(names->places)){0};
    TRY(vector_resize(&names->places, offsets->count));
    for (size_t i = 0; i < offsets->count; i++) {
        if (object_address_of(object, offsets->items[i], &address))
            names->places.items[i] = by_address[addresses_from(&addresses, address)];
        else
            TRY(set_unnamed(names, i, object_identity(object)->path, offsets->items[i]));
    }
    return NULL;
}

Error *name_missing_offsets(const char *path, const Addresses *offsets, Error *reason, Names *names)
{
    if (error_code(reason) == ENOMEM)
        return reason;
    Error *error = strings_add(&names->strings, error_message(reason), &names->advice);
    error_free(reason);
    TRY(error);
    names->is_missing = true;
    TRY(vector_resize(&names->places, offsets->count));
    for (size_t i = 0; i < offsets->count; i++)
        TRY(set_unnamed(names, i, path, offsets->items[i]));
    return NULL;
}
