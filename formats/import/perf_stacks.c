#include "formats/import/perf_stacks.h"

#include "base/file.h"
#include "formats/import/lines.h"
#include "naming/listed_file.h"

typedef struct {
    StringId symbol, path;
    uint32_t is_high; // 0 or 1: its address is the kernel's
} PerfFunctionKey;

typedef struct PerfFunction {
    PerfFunctionKey key;
    uint32_t id;
} PerfFunction;

void perf_stacks_free(PerfStacks *stacks)
{
    table_free(&stacks->functions);
    vector_free(&stacks->frames);
}

static Error *add_function(Import *import, PerfFunctionKey key, uint32_t *id)
{
    Strings *strings = &import->profile->strings;
    const char *symbol = strings_get(strings, key.symbol), *path = strings_get(strings, key.path);
    bool has_module = *path && strcmp(path, UNKNOWN_NAME) != 0;
    ImportedFunction source = {key.symbol,
                               .unnamed = !*symbol || strcmp(symbol, UNKNOWN_NAME) == 0};
    if (source.unnamed && !has_module) {
        source.unnamed = false;
        TRY(strings_add(strings, UNKNOWN_NAME, &source.name));
        return import_add_function(import, &source, id);
    }
    const char *name = path_base_name(path);
    Module module = {listed_file_kind(path, key.is_high), has_module ? key.path : 0};
    if (module.kind == MODULE_KERNEL && (!has_module || strcmp(path, "[kernel.kallsyms]") == 0))
        TRY(strings_add(strings, name = "[kernel]", &module.path));
    TRY(import_add_module(import, module, &source.module));
    if (source.unnamed) {
        // The bounds of functions are not known, so one entry says more than one for each address.
        TRY(strings_add_format(strings, &source.name, *name == '[' ? "%s" : "[%s]", name));
        TRY(strings_add(strings,
                        "perf found no symbols there; install them, and run 'perf script' again",
                        &import->profile->modules.items[source.module].advice));
    }
    return import_add_function(import, &source, id);
}

static Error *find_function(PerfStacks *stacks, PerfFunctionKey key, uint32_t *id)
{
    size_t known = stacks->functions.count;
    PerfFunction *function;
    TRY(table_put(&stacks->functions, &key, &function));
    if (stacks->functions.count > known)
        TRY(add_function(stacks->import, key, &function->id));
    *id = function->id;
    return NULL;
}

Error *perf_stacks_add(PerfStacks *stacks, const PerfChain *chain, uint32_t *stack)
{
    Import *import = stacks->import;
    stacks->frames.count = 0;
    PerfFunctionKey key = {0};
    Bytes module = {0};
    for (size_t i = chain->count; i-- > 0;) {
        const PerfFrame *source = &chain->items[i];
        // perf also calls a function inlined if DWARF and the symbol table name it differently. It
        // is then the outermost at its address, and its module is not told.
        Frame frame = {source->address, .line = source->line,
                       .inlined = source->inlined && i + 1 < chain->count &&
                                  source[1].address == source->address};
        if (!frame.inlined && !bytes_equal(module, source->module)) {
            module = source->module;
            TRY(import_add_text(import, module, &key.path));
        }
        key.is_high = source->address >> 63;
        TRY(import_add_text(import, source->symbol, &key.symbol));
        TRY(import_add_text(import, source->file, &frame.file));
        TRY(find_function(stacks, key, &frame.function));
        if (profile_function(import->profile, frame.function)->key.module == MODULE_ID_NONE)
            frame.offset = 0;
        uint32_t id;
        TRY(table_intern(&import->profile->frames, &frame, &id));
        TRY(vector_push(&stacks->frames, id));
    }
    if (!chain->count) {
        uint32_t id;
        TRY(profile_add_marker(import->profile, NOT_SEEN_NAME, &id));
        TRY(vector_push(&stacks->frames, id));
    }
    return import_add_stack(import, &stacks->frames, stack);
}
