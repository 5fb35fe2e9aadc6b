#include "replay/module_names.h"

#include "base/file.h"
#include "naming/offsets.h"
#include "object/kallsyms.h"
#include "replay/packed_names.h"

static Error *set_named(Names *names, size_t place, const char *name, bool unnamed)
{
    NamedFrame frame = {0};
    StringId text;
    TRY(strings_add(&names->strings, name, &text));
    TRY(names_add_function(names, (Demangled){text, text, 0}, 0, 0, &frame.function));
    names->functions.items[frame.function].unnamed = unnamed;
    return names_set_place(names, place, frame);
}

static const char *marker_name(uint64_t marker)
{
    static const char *const names[] = {
        [TRACE_ROOT_MAPPED] = "[mmap]",
        [TRACE_ROOT_CUSTOM] = "[custom]",
        [TRACE_ROOT_NOT_SEEN] = NOT_SEEN_NAME,
        [TRACE_LEAF_SLEEP] = "[sleeping]",
        [TRACE_LEAF_LOCK] = "[waiting on a lock]",
        [TRACE_LEAF_IO] = "[waiting for I/O]",
        [TRACE_LEAF_EVENTS] = "[waiting for events]",
        [TRACE_LEAF_CHILD] = "[waiting for a child]",
        [TRACE_LEAF_BLOCKED] = "[blocked]",
        [TRACE_LEAF_RUNNABLE] = "[waiting for a CPU]",
        [TRACE_LEAF_UNSAMPLED] = "[on the CPU]",
        [TRACE_LEAF_LOST] = "[switches lost]",
    };
    if (marker && marker <= TRACE_LAST_CUT)
        return TRUNCATED_NAME;
    return marker < COUNT_OF(names) && names[marker] ? names[marker] : UNKNOWN_NAME;
}

static Error *name_markers(const RawModule *module, const Addresses *offsets, Names *names)
{
    bool are_markers = module->key.kind == TRACE_MODULE_MARKER;
    for (size_t i = 0; i < offsets->count; i++)
        TRY(set_named(names, i, marker_name(are_markers ? offsets->items[i] : 0), false));
    return NULL;
}

static int by_start_then_largest(const void *left, const void *right)
{
    const RawSymbol *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->size, a->size);
}

// A name for one address alone may lie inside another symbol, and must not hide the rest of it.
static const RawSymbol *symbol_at(const RawModule *module, uint64_t address)
{
    for (size_t i = vector_count_up_to(&module->symbols, start, address); i-- > 0;) {
        const RawSymbol *symbol = &module->symbols.items[i];
        if (address - symbol->start < symbol->size)
            return symbol->name ? symbol : NULL;
        if (symbol->size > 1)
            break;
    }
    return NULL;
}

static Error *set_symbol(Names *names, size_t place, const char *name, const char *owner,
                         bool is_kernel)
{
    Demangled demangled = {0};
    // A runtime's names are free text, in which a suffix means nothing.
    if (is_kernel || strncmp(name, "_Z", 2) == 0)
        TRY(demangle(&names->strings, name, &demangled));
    else
        TRY(strings_add(&names->strings, name, &demangled.name));
    demangled.signature = demangled.signature ? demangled.signature : demangled.name;
    NamedFrame frame = {0};
    NamedFunction function = {{demangled.signature}, demangled};
    TRY(strings_add(&names->strings, owner, &function.owner));
    // Two kernel modules may each have a function of one name.
    TRY(strings_add_format(&names->strings, &function.key.signature, "%s%s",
                           strings_get(&names->strings, demangled.signature), owner));
    TRY(table_intern(&names->functions, &function.key, &frame.function));
    names->functions.items[frame.function] = function;
    return names_set_place(names, place, frame);
}

static Error *read_kallsyms(const char *path, Kallsyms *table)
{
    while (!table->is_read)
        TRY(kallsyms_read_some(table, path));
    if (table->symbols.count)
        return NULL;
    return error_new(
        "%s has no kernel symbols with addresses; make it with 'sudo cat /proc/kallsyms' "
        "in the boot that was recorded",
        path);
}

static Error *name_from_trace(RawModule *module, const Addresses *offsets,
                              const ReplayOptions *options, const Strings *strings, Names *names)
{
    bool is_kernel = module->key.kind == TRACE_MODULE_KERNEL, has_gaps = false;
    SCOPED(kallsyms_free) Kallsyms given = {0};
    if (is_kernel && options->kallsyms)
        TRY(read_kallsyms(options->kallsyms, &given));
    vector_sort(&module->symbols, by_start_then_largest);
    for (size_t i = 0; i < offsets->count; i++) {
        KernelFunction function = kallsyms_find(&given, offsets->items[i]);
        const RawSymbol *symbol = symbol_at(module, offsets->items[i]);
        if (!function.name && symbol)
            function = (KernelFunction){strings_get(strings, symbol->name),
                                        strings_get(strings, symbol->owner)};
        has_gaps |= !function.name;
        // With no function bounds, one entry says more than one for each address.
        TRY(function.name ? set_symbol(names, i, function.name, function.owner, is_kernel)
                          : set_named(names, i, module->identity.path, true));
    }
    if (given.is_read || module->symbols.count)
        TRY(strings_add(&names->strings, given.is_read ? options->kallsyms : "kept in the trace",
                        &names->symbols));
    const char *advice =
        !is_kernel ? "have the runtime write /tmp/perf-PID.map or a jitdump file, as node does "
                     "with --perf-basic-prof"
        : given.is_read ? "the --kallsyms file lacks them; it must be of the boot that was recorded"
        : module->symbols.count
            ? "that code had no symbol, or had left the kernel when the recorder looked"
            : "the kernel hid its addresses from the recorder (kernel.kptr_restrict); in the same "
              "boot, save 'sudo cat /proc/kallsyms' to a file and name it with --kallsyms";
    return has_gaps ? strings_add(&names->strings, advice, &names->advice) : NULL;
}

static Error *name_afresh(RawModule *module, const Addresses *offsets, const ReplayOptions *options,
                          const Strings *strings, Names *names)
{
    uint64_t kind = module->key.kind;
    if (kind == TRACE_MODULE_PROGRAM || kind == TRACE_MODULE_LIBRARY) {
        SCOPED(object_release) Object *object = NULL;
        Error *missing = object_find(&module->identity, &options->search, &object);
        bool with_lines = options->with_lines &&
                          (kind == TRACE_MODULE_PROGRAM || !options->lines_of_programs_only);
        return missing ? name_missing_offsets(module->identity.path, offsets, missing, names)
                       : name_offsets(object, offsets, with_lines, names);
    }
    TRY(vector_resize(&names->places, offsets->count));
    if (kind == TRACE_MODULE_KERNEL || kind == TRACE_MODULE_JIT)
        return name_from_trace(module, offsets, options, strings, names);
    return name_markers(module, offsets, names);
}

// For the same places, more names, lines and inlined functions give a greater number.
static size_t detail_of(const Names *names)
{
    size_t detail = 0;
    VECTOR_EACH (place, &names->places) {
        const NamedFrame *frame = &names->frames.items[place->first];
        detail += place->count + !names->functions.items[frame->function].unnamed;
        detail += frame->line != 0;
    }
    return detail;
}

static Error *warn_of_packed_names(const RawModule *module, Names *names)
{
    return strings_add_format(&names->strings, &names->warning,
                              "the packed names of %s are damaged; pack the trace again where "
                              "it was recorded",
                              path_base_name(module->identity.path));
}

// A trace that is cut short lacks its names, which come last.
static Error *name_from_folder(RawModule *module, const Addresses *offsets,
                               const ReplayOptions *options, const Strings *strings, Names *names)
{
    AUTO_VECTOR Addresses lacking = {0};
    TRY(merged_names_get(&module->merged_names, offsets, names, &lacking));
    if (!lacking.count)
        return NULL;
    SCOPED(names_free) Names rest = {0};
    ReplayOptions like_packed = *options;
    like_packed.with_lines = true;
    TRY(name_afresh(module, &lacking, &like_packed, strings, &rest));
    return merged_names_complete(names, &rest);
}

Error *name_module(RawModule *module, const Addresses *offsets, const ReplayOptions *options,
                   const Strings *strings, Names *names)
{
    if (module->merged_names.offsets.count &&
        !(module->key.kind == TRACE_MODULE_KERNEL && options->kallsyms))
        return name_from_folder(module, offsets, options, strings, names);
    if (!module->packed_names.size)
        return name_afresh(module, offsets, options, strings, names);
    SCOPED(names_free) Names packed = {0};
    Error *damage = packed_names_decode(module->packed_names, offsets, &packed);
    bool is_damaged = damage != NULL;
    TRY(error_tolerate(damage));
    bool tries_files = is_damaged || options->prefers_files ||
                       (module->key.kind == TRACE_MODULE_KERNEL && options->kallsyms);
    if (tries_files)
        TRY(name_afresh(module, offsets, options, strings, names));
    if (is_damaged)
        return names->is_missing ? warn_of_packed_names(module, names) : NULL;
    // Packing again must not lose what the files at hand no longer give.
    if (!tries_files || names->is_missing || detail_of(names) < detail_of(&packed)) {
        Names fresh = *names;
        *names = packed;
        packed = fresh;
    }
    if (tries_files || !names->advice || names->warning || !options->search.debug_dirs.count)
        return NULL;
    return strings_add_format(
        &names->strings, &names->warning,
        "the names of %s are packed, so --debug-dir does not change them; give it to 'dprof pack'",
        path_base_name(module->identity.path));
}
