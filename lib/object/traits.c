#include "object/traits.h"

#include "object/symbols.h"

typedef struct {
    ObjectTraits *traits;
    bool defines_malloc, wraps_malloc, reports_values;
    const char *replacement; // an allocator that takes the name malloc too
} Survey;

static Error *see_function(void *context, const Symbol *symbol)
{
    Survey *survey = context;
    const char *name = symbol->name;
    if (strcmp(name, "caml_startup") == 0 || strcmp(name, "caml_main") == 0)
        survey->traits->is_ocaml = true;
    else if (strcmp(name, "caml_runstack") == 0)
        survey->traits->has_small_stacks = true;
    else if (strcmp(name, "dprof_memprof_report") == 0)
        survey->reports_values = true;
    else if (strcmp(name, "dprof_heap_interval") == 0)
        survey->traits->holds_runtime = true;
    else if (strcmp(name, "malloc") == 0)
        survey->defines_malloc = true;
    else if (strcmp(name, "__wrap_malloc") == 0)
        survey->wraps_malloc = true;
    else if (strcmp(name, "tc_malloc") == 0)
        survey->replacement = "tcmalloc";
    else if (strcmp(name, "mi_malloc") == 0)
        survey->replacement = "mimalloc";
    return NULL;
}

// Its messages survive stripping, and any prefix that its functions were given.
static bool holds_jemalloc(const ElfFile *file)
{
    static const char start[] = "<jemalloc>";
    Bytes rest = elf_file_bytes_of(file, ".rodata");
    for (const uint8_t *at;
         rest.size && (at = memmem(rest.data, rest.size, start, strlen(start)));) {
        at += strlen(start);
        rest = (Bytes){at, rest.size - (size_t)(at - rest.data)};
        if (rest.size && *at == ':')
            return true;
    }
    return false;
}

static bool has_interpreter(const ElfFile *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

Error *object_traits(Object *object, ObjectTraits *traits)
{
    *traits = (ObjectTraits){0};
    if (!object->binary || !object_is_intact(object))
        return NULL;
    Survey survey = {traits};
    TRY(symbols_visit_functions(object, see_function, &survey));
    traits->hides_ocaml_heap = traits->is_ocaml && !survey.reports_values;
    traits->is_static = !has_interpreter(object->binary);
    traits->is_go = elf_file_bytes_of(object->binary, ".go.buildinfo").size != 0;
    if (survey.defines_malloc && survey.wraps_malloc)
        return NULL;
    traits->allocator = survey.replacement                            ? survey.replacement
                        : holds_jemalloc(object->binary)              ? "jemalloc"
                        : survey.defines_malloc && !traits->is_static ? "a malloc of its own"
                                                                      : NULL;
    return NULL;
}
