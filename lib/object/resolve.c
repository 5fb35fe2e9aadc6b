#include "object/resolve.h"

#include <errno.h>

#include "base/cursor.h"
#include "base/file.h"
#include "object/bodies.h"
#include "object/dwarf_units.h"
#include "object/go_names.h"
#include "object/package.h"
#include "object/plt.h"
#include "object/symbols.h"

typedef struct {
    Object *object;
    const Addresses *addresses;
    Names *names;
    SymbolMatches matches;
    TABLE(StringId) global_stems; // of the symbols that were hit
} Resolver;

static void resolver_free(Resolver *resolver)
{
    symbol_matches_free(&resolver->matches);
    table_free(&resolver->global_stems);
}

static const char *module_name(const Object *object)
{
    return path_base_name(object->identity.path);
}

static Error *add_stem(Names *names, const Symbol *symbol, StringId *stem)
{
    return strings_add_sized(&names->strings, symbol->name, symbol_stem_length(symbol->name), stem);
}

// Such as f.cold.
static bool is_part(const Symbol *symbol)
{
    return symbol->name[symbol_stem_length(symbol->name)] == '.';
}

static Error *list_global_stems(Resolver *resolver)
{
    const char *previous = NULL;
    for (size_t i = 0; i < resolver->addresses->count; i++) {
        const Symbol *symbol = &resolver->matches.symbols[i];
        if (!symbol->name || symbol->is_local || symbol->name == previous)
            continue;
        previous = symbol->name;
        StringId stem;
        uint32_t id;
        TRY(add_stem(resolver->names, symbol, &stem));
        TRY(table_intern(&resolver->global_stems, &stem, &id));
    }
    return NULL;
}

static Error *add_symbol_function(Resolver *resolver, const Symbol *symbol, uint32_t *function)
{
    Names *names = resolver->names;
    Demangled demangled;
    TRY(demangle(&names->strings, symbol->name, &demangled));
    // Static functions of one name are told apart by file; but f.cold is local even if f is not.
    StringId stem, file = 0;
    TRY(add_stem(names, symbol, &stem));
    if (!is_part(symbol) || table_find_id(&resolver->global_stems, &stem) == NO_ID)
        TRY(strings_add(&names->strings, symbol->file, &file));
    return names_add_function(names, demangled, file, 0, function);
}

static Error *add_stub_function(Resolver *resolver, const PltStub *stub, uint32_t *function)
{
    Names *names = resolver->names;
    SlotContents slot = stub->slot ? object_slot(resolver->object, stub->slot) : (SlotContents){0};
    const char *target = slot.symbol;
    SCOPED(symbol_matches_free) SymbolMatches matches = {0};
    if (slot.address) { // an ifunc of the object's own
        TRY(symbols_match(resolver->object, &(Addresses){&slot.address, 1, 1}, &matches));
        target = matches.symbols->name;
    }
    if (!target)
        return names_add_unnamed(names, module_name(resolver->object), stub->start, function);
    Demangled demangled;
    TRY(demangle(&names->strings, target, &demangled));
    StringId *texts[] = {&demangled.name, &demangled.signature};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(strings_add_format(&names->strings, texts[i], "%s@plt",
                               strings_get(&names->strings, *texts[i])));
    return names_add_function(names, demangled, 0, 0, function);
}

// Never the nearest symbol: the function's own start if the unwind table has it.
static Error *add_function_without_symbol(Resolver *resolver, uint64_t address, uint32_t *function)
{
    Object *object = resolver->object;
    PltStub stub;
    if (object->binary && plt_find(object->binary, address, &stub))
        return add_stub_function(resolver, &stub, function);
    ExtentMatch match;
    TRY(object_extent_at(object, address, &match));
    return names_add_unnamed(resolver->names, module_name(object),
                             match.covered ? match.extent.start : address, function);
}

// The symbol is what callers write (malloc) where DWARF has an inner name (__GI___libc_malloc),
// and taking it keeps names the same with and without lines.
static Error *prefer_symbol(Names *names, const Symbol *symbol, uint32_t *id)
{
    NamedFunction *known = &names->functions.items[*id];
    StringId stem;
    TRY(add_stem(names, symbol, &stem));
    if (stem == known->names.symbol || !symbol->has_size || known->is_final)
        return NULL;
    Demangled demangled;
    TRY(demangle(&names->strings, symbol->name, &demangled));
    // A part is named after the inner name (__GI_fseek.cold), and has no public alias.
    if (!demangled.symbol && is_part(symbol))
        return NULL;
    // DWARF can describe two functions alike, such as a template's instances for two lambdas. And
    // where two with the same code were merged, inlined copies must keep their own name.
    if ((known->is_renamed || known->names.symbol) && known->names.signature != demangled.signature)
        return names_add_function(names, demangled, known->key.file, known->key.line, id);
    known->names = demangled;
    known->is_renamed = true;
    return NULL;
}

// Gives each place its real function, where DWARF did not.
static Error *apply_symbols(Resolver *resolver)
{
    Names *names = resolver->names;
    const char *previous = NULL;                  // neighbours mostly share a symbol
    uint32_t described = NO_ID, function = NO_ID; // by DWARF, and in the end
    for (size_t i = 0; i < resolver->addresses->count; i++) {
        const Symbol *symbol = &resolver->matches.symbols[i];
        if (!names->places.items[i].count)
            TRY(names_set_place(names, i, (NamedFrame){.function = NO_ID}));
        NamedFrame *frame = &names->frames.items[names->places.items[i].first];
        bool is_repeat =
            symbol->name && symbol->name == previous && symbol->start == symbol[-1].start;
        previous = symbol->name;
        if (frame->function != NO_ID) {
            bool is_as_before = is_repeat && frame->function == described;
            described = frame->function;
            if (is_as_before)
                frame->function = function;
            else if (symbol->name)
                TRY(prefer_symbol(names, symbol, &frame->function));
            function = frame->function;
            continue;
        }
        if (!symbol->name)
            TRY(add_function_without_symbol(resolver, resolver->addresses->items[i], &function));
        else if (!is_repeat)
            TRY(add_symbol_function(resolver, symbol, &function));
        frame->function = function;
    }
    return NULL;
}

static Error *add_advice(const Resolver *resolver, bool lacks_lines)
{
    const Object *object = resolver->object;
    Names *names = resolver->names;
    const char *path = object->identity.path;
    bool is_stripped = !resolver->matches.is_complete;
    if (!is_stripped && !lacks_lines)
        return NULL;
    if (object->rejected_debug)
        return strings_add(&names->strings, object->rejected_debug, &names->advice);
    if (object->binary && elf_file_is_damaged(object->binary))
        return strings_add_format(&names->strings, &names->advice,
                                  "%s is damaged; rebuild or reinstall it", object->binary->path);
    if (*path != '/')
        return strings_add(&names->strings, "the kernel keeps no names for its inner functions",
                           &names->advice);
    if (is_stripped && !object->identity.build_id.size && object->binary &&
        !elf_file_bytes_of(object->binary, ".gnu_debuglink").size)
        return strings_add(&names->strings,
                           "it is stripped, and has no build ID or .gnu_debuglink by which to "
                           "check a debug file; build it with -g and do not strip it",
                           &names->advice);
    bool is_packaged = strncmp(path, "/usr/local/", 11) != 0 &&
                       (strncmp(path, "/usr/", 5) == 0 || strncmp(path, "/lib", 4) == 0 ||
                        strncmp(path, "/bin/", 5) == 0 || strncmp(path, "/sbin/", 6) == 0);
    const char *lack = is_stripped ? "it is stripped" : "it has no line information";
    AUTO_FREE char *package = NULL;
    if (is_packaged && object->search->names_packages)
        TRY(package_with_debug_file(path, &package));
    if (package)
        return strings_add_format(
            &names->strings, &names->advice,
            "%s; install %s (from the distribution's debug archive), or set DEBUGINFOD_URLS", lack,
            package);
    const char *remedy = is_packaged
                             ? "install its debug package (see 'dprof info'), set DEBUGINFOD_URLS"
                         : is_stripped ? "build it with -g and do not strip it"
                                       : "build it with -g";
    return strings_add_format(&names->strings, &names->advice,
                              "%s; %s, or name its debug file's folder with --debug-dir", lack,
                              remedy);
}

static Error *warn_of_shared_file(Names *names, const ElfFile *file, Bytes link)
{
    Cursor cursor = cursor_over(link);
    return strings_add_format(&names->strings, &names->warning,
                              "%s needs the dwz file %s, which is missing or of another build, so "
                              "lines and inlined functions are missing; install it, or name its "
                              "folder with --debug-dir",
                              file->path, cursor_string(&cursor));
}

static Error *read_lines(Resolver *resolver, bool *lacks_lines)
{
    Names *names = resolver->names;
    ElfFile *file;
    TRY(object_file_with(resolver->object, "info", &file));
    *lacks_lines = !file;
    if (!file)
        return NULL;
    // Left alone, libdw would take any file of the right name.
    TRY(object_shared_debug_file(resolver->object, file));
    Bytes link = elf_file_bytes_of(file, ".gnu_debugaltlink");
    ElfFile *shared = link.size ? resolver->object->shared_debug : NULL;
    if (link.size && !shared)
        return warn_of_shared_file(names, file, link);
    Error *error = dwarf_resolve(file, shared, resolver->addresses, names);
    // With names and lines in place, nothing else would show that some DWARF was not found.
    if (!error && names->advice)
        TRY(strings_add_format(&names->strings, &names->warning, "%s: %s",
                               module_name(resolver->object),
                               strings_get(&names->strings, names->advice)));
    if (!error)
        return strings_add(&names->strings, file->path, &names->debug_file);
    if (error_code(error) == ENOMEM)
        return error;
    Error *failure = strings_add_format(&names->strings, &names->warning,
                                        "the debug information in %s is damaged (%s), so lines and "
                                        "inlined functions are missing; rebuild or reinstall it",
                                        file->path, error_message(error));
    error_free(error);
    return failure;
}

static bool is_all_named(const Names *names)
{
    VECTOR_EACH (place, &names->places)
        if (!place->count)
            return false;
    return true;
}

Error *object_resolve(Object *object, const Addresses *addresses, bool with_lines, Names *names)
{
    SCOPED(resolver_free) Resolver resolver = {object, addresses, names};
    TRY(vector_resize(&names->places, addresses->count));
    const GoTable *go;
    TRY(object_go_table(object, &go));
    if (go) {
        TRY(go_resolve(go, addresses, names));
        TRY(strings_add(&names->strings, ".gopclntab", &names->symbols));
        names->debug_file = names->symbols;
        if (is_all_named(names))
            return NULL;
    }
    bool lacks_lines = false;
    if (with_lines)
        TRY(read_lines(&resolver, &lacks_lines));
    TRY(symbols_match(object, addresses, &resolver.matches));
    const char *source = resolver.matches.source;
    if (source)
        TRY(strings_add_format(&names->strings, &names->symbols, "%s%s",
                               go ? ".gopclntab and " : "", source));
    TRY(list_global_stems(&resolver));
    TRY(apply_symbols(&resolver));
    return add_advice(&resolver, lacks_lines);
}
