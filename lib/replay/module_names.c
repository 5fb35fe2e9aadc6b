#include "replay/module_names.h"

#include <errno.h>

#include "base/file.h"
#include "object/resolve.h"

static Error *set_named(Names *names, size_t place, const char *name, bool unnamed)
{
    NamedFrame frame = {0};
    StringId text;
    TRY(strings_add(&names->strings, name, &text));
    TRY(names_add_function(names, (Demangled){text, text, 0}, 0, 0, &frame.function));
    names->functions.items[frame.function].unnamed = unnamed;
    return names_set_place(names, place, frame);
}

static Error *set_unnamed(Names *names, size_t place, const RawModule *module, uint64_t offset)
{
    NamedFrame frame = {0};
    TRY(names_add_unnamed(names, path_base_name(module->identity.path), offset, &frame.function));
    return names_set_place(names, place, frame);
}

static Error *name_markers(const RawModule *module, const Addresses *offsets, Names *names)
{
    for (size_t i = 0; i < offsets->count; i++) {
        bool is_cut = module->key.kind == TRACE_MODULE_MARKER && offsets->items[i] &&
                      offsets->items[i] <= TRACE_LAST_CUT;
        TRY(set_named(names, i, is_cut ? TRUNCATED_NAME : "[unknown]", false));
    }
    return NULL;
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const RawSymbol *)left)->start, ((const RawSymbol *)right)->start);
}

static Error *name_from_trace(RawModule *module, const Addresses *offsets, const Strings *strings,
                              Names *names)
{
    bool is_kernel = module->key.kind == TRACE_MODULE_KERNEL, has_gaps = false;
    vector_sort(&module->symbols, by_start);
    for (size_t i = 0; i < offsets->count; i++) {
        uint64_t address = offsets->items[i];
        size_t before = vector_count_up_to(&module->symbols, start, address);
        const RawSymbol *symbol = before ? &module->symbols.items[before - 1] : NULL;
        if (!symbol || address - symbol->start >= symbol->size || !symbol->name) {
            // With no function bounds, one entry says more than one for each address.
            TRY(set_named(names, i, module->identity.path, true));
            has_gaps = true;
            continue;
        }
        const char *name = strings_get(strings, symbol->name);
        Demangled demangled;
        NamedFrame frame = {0};
        TRY(demangle(&names->strings, name, &demangled));
        TRY(names_add_function(names, demangled, 0, 0, &frame.function));
        TRY(names_set_place(names, i, frame));
    }
    if (module->symbols.count)
        TRY(strings_add(&names->strings, "kept in the trace", &names->symbols));
    const char *advice = is_kernel ? "the kernel hid its addresses from the recorder; record as "
                                     "root, or run 'sudo sysctl kernel.kptr_restrict=0'"
                                   : "the code was generated at run time";
    return has_gaps ? strings_add(&names->strings, advice, &names->advice) : NULL;
}

static Error *name_missing(const RawModule *module, const Addresses *offsets, const Error *reason,
                           Names *names)
{
    for (size_t i = 0; i < offsets->count; i++)
        TRY(set_unnamed(names, i, module, offsets->items[i]));
    return strings_add(&names->strings, error_message(reason), &names->advice);
}

// Segments usually lie in the file in the order of their addresses, but need not; and an offset
// outside them all has no address. So the places are put back in the order of the offsets.
static Error *name_from_object(const RawModule *module, Object *object, const Addresses *offsets,
                               bool with_lines, Names *names)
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
            TRY(set_unnamed(names, i, module, offsets->items[i]));
    }
    return NULL;
}

Error *name_module(RawModule *module, const Addresses *offsets, const ReplayOptions *options,
                   const Strings *strings, Names *names)
{
    uint64_t kind = module->key.kind;
    if (kind == TRACE_MODULE_PROGRAM || kind == TRACE_MODULE_LIBRARY) {
        SCOPED(object_release) Object *object = NULL;
        Error *missing = object_find(&module->identity, &options->search, &object);
        bool with_lines = options->with_lines &&
                          (kind == TRACE_MODULE_PROGRAM || !options->lines_of_programs_only);
        if (!missing)
            return name_from_object(module, object, offsets, with_lines, names);
        Error *error = error_code(missing) == ENOMEM
                           ? error_no_memory()
                           : vector_resize(&names->places, offsets->count);
        if (!error)
            error = name_missing(module, offsets, missing, names);
        error_free(missing);
        return error;
    }
    TRY(vector_resize(&names->places, offsets->count));
    if (kind == TRACE_MODULE_KERNEL || kind == TRACE_MODULE_JIT)
        return name_from_trace(module, offsets, strings, names);
    return name_markers(module, offsets, names);
}
